"""One seeded history: bad nights, then calm ones, with the invariants checked throughout."""

import json
import random
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

import auditor
from auditor.config.loading import load_config
from auditor.store import database
from tests.simulation.builder import Builder
from tests.simulation.clock import Crash, VirtualRuntime
from tests.simulation.cloud import LATENCY, Weather
from tests.simulation.world import Violation, World
from tests.support.memory_cloud import CLOUD

GRACE, INSTALL_TIME = 3600, 2400
DEADLINES = (20, 240)
CALM_DEADLINE = 240
RENDER_EVERY = 20  # the HTML, the CSV files and the ledger decide nothing, and would take most of the time


_engine = cache(database._sqlite)  # it keeps its compiled statements


@dataclass
class Tally:
    runs: int = 0
    crashes: int = 0
    writes: int = 0
    resources: int = 0
    deleted: int = 0


@cache
def _config(folder, deadline):
    accounts = [{"name": "ci", "id": "1", "regions": ["north"]}, {"name": "dns", "id": "2", "regions": ["north"]}]
    accounts[1]["skip_kinds"] = [name for name in CLOUD.kind if name not in ("machine", "dns-record")]
    clusters = {"grace": f"{GRACE}s", "alive": [{"file": "alive.txt"}], "dead": [{"file": "dead.txt"}]}
    entries = [{**account, "cloud": "memory", "collect": True, "group": "ci"} for account in accounts]
    path = folder / f"config-{deadline}.yaml"
    path.write_text(json.dumps({"accounts": entries, "clusters": clusters, "limits": {"deadline": f"{deadline}s"}}))
    with database.open_store(folder / "empty.db"):
        return load_config(path)


class History:
    def __init__(self, seed, folder):
        self.seed, self.folder, self.random, self.clock = seed, Path(folder), random.Random(seed), VirtualRuntime()
        self.world, self.tally = World(self.random, self.clock), Tally()
        self.builder, self.clouds = Builder(self.world), (self.world.main, self.world.dns)
        self.chance, self.omissions_left = self.builder.chance, 1

    def play(self):
        """Raises Violation."""
        _config(self.folder, CALM_DEADLINE)
        shutil.copy(self.folder / "empty.db", self.folder / "state.db")
        shutil.rmtree(self.folder / "runs", ignore_errors=True)
        with ExitStack() as stack:
            for cloud in self.clouds:
                stack.enter_context(cloud)
            stack.enter_context(mock.patch("auditor.store.database._sqlite", _engine))
            if self.seed % RENDER_EVERY:
                quiet = dict.fromkeys(("write_reports", "load_past", "record_run"), lambda *args: None)
                stack.enter_context(mock.patch.multiple("auditor.publish", **quiet))
            for _ in range(self.random.randint(2, 4)):
                self.builder.cluster()
            # No tool can honour a tag that no listing has ever shown it.
            lives_by_a_tag = any(cluster.kind in ("unexpired", "hosted") for cluster in self.world.clusters)
            self._run("audit", self._forecast() if self.chance(0.3) and not lives_by_a_tag else Weather())
            for _ in range(self.random.randint(1, 2)):
                self._pass_time(self.random.choice([600, 2 * GRACE, 2 * GRACE, 86400]))
                self._run(self.random.choice(["collect"] * 4 + ["apply"]), self._forecast())
            self._recover()
        self.tally.writes, self.tally.resources = self.world.writes, len(self.world.labels)
        return self.tally

    def _recover(self):
        self._pass_time(GRACE, events=False)
        if self.world.leftovers():
            self._run("audit", Weather())
            self._pass_time(GRACE, events=False)
        for _ in range(2):
            if self.world.leftovers():
                self._run("collect", Weather())
        if left := self.world.leftovers():
            raise Violation(f"still there two runs after the grace period: {left}")

    def _forecast(self):
        def maybe(value):
            return value if self.chance(0.3) else 0

        pairs = [(action, kind) for action in ("list", "list", "delete", "reread", "read") for kind in CLOUD.kind]
        omissions = maybe(self.omissions_left)
        self.omissions_left -= omissions
        return Weather(
            throttle=maybe(0.3),
            outage=maybe(0.15),
            lost_reply=maybe(0.15),
            partial_list=maybe(0.03),
            unreadable_tags=maybe(0.3),
            dropped_delete=maybe(0.05),
            slow=maybe(self.random.choice([5, 60, 400])),
            lag=maybe(20),
            denied=frozenset(self.random.sample(pairs, maybe(4))),
            silent_omissions=omissions,
        )

    def _pass_time(self, seconds, events=True):
        self.clock.time += seconds
        for cloud in self.clouds:
            cloud.settle()
        for cluster in self.world.clusters:
            if cluster.kind == "installing":  # an install ends within the grace period: that is what it is for
                cluster.install_age += seconds
                if cluster.install_age > INSTALL_TIME:
                    cluster.kind = "running"
                    self.builder.start_machines(cluster)
            elif events and cluster.kind == "running" and not cluster.stuck and self.chance(0.3):
                self.builder.end_machines(cluster)
        if events and self.chance(0.3):
            self.builder.cluster("installing")

    def _between_plan_and_delete(self, run):
        """Only a cluster that no write has reached can come back."""
        for cluster in self.world.clusters:
            hosts = [one for one in self.world.clusters if cluster in one.guests]
            if cluster.kind != "pruned" or any(one.touched for one in [cluster, *hosts]) or not self.chance(0.25):
                continue
            way = self.random.choice(["machine", "source", "keep"])
            buckets = [id for id in cluster.things if id.startswith("bucket") and self.world.exists(id)]
            if way == "keep":
                self.world.main.stale_tags[buckets[0]] = self.world.main.things[buckets[0]].tags
                self.builder.keep(buckets[0])
                self.world.labels[buckets[0]].sacred = "kept since the plan"
            else:
                cluster.live, cluster.kind = True, "running" if way == "machine" else "listed"
                self.builder.start_machines(cluster) if way == "machine" else self._write_lists(broken=False)
                self.world.only_signs.update(self.world.machines(cluster))
        return True

    def _write_lists(self, broken):
        clusters = self.world.clusters
        alive = ["ci-op-other-bbbbb", *(one.infra_id for one in clusters if one.kind == "listed")]
        (self.folder / "alive.txt").write_text("" if broken else "\n".join(alive) + "\n")
        (self.folder / "dead.txt").write_text(
            "".join(f"{one.infra_id}\n" for one in clusters if one.kind == "declared")
        )

    def _run(self, command, weather):
        calm, world = weather == Weather(), self.world
        deadline = CALM_DEADLINE if calm else self.random.choice(DEADLINES)
        for cloud in self.clouds:
            cloud.weather = weather
        self._write_lists(broken=not calm and self.chance(0.08))
        self.tally.runs += 1
        earlier, world.out = world.out, self.folder / "runs" / str(self.tally.runs)
        world.writes_allowed, started = command != "audit", self.clock.time
        self.clock.restart(int(1200 * self.random.random()) if not calm and self.chance(0.4) else None)
        config, options = _config(self.folder, deadline), {"out": world.out, "runtime": self.clock}
        if command != "audit" and not calm:
            options["confirm"] = self._between_plan_and_delete
        try:
            if command == "apply" and (earlier / "plan.json").exists():
                run = auditor.apply(earlier, config, **options)
            else:
                run = (auditor.audit if command == "audit" else auditor.collect)(config, **options)
        except Crash:
            self.tally.crashes += 1
            return
        finally:
            self.clock.restart()
        self.tally.deleted += len(run.deleted)
        if self.clock.time - started > deadline + 2 * LATENCY:
            raise Violation(f"{command} took {self.clock.time - started:.1f}s with a deadline of {deadline}s")
        if self.omissions_left:  # a listing that lies can make any tool say so
            claimed = [entry.resource.id for entry in run.deleted if world.exists(entry.resource.id)]
            if claimed:
                raise Violation(f"reported as deleted, but still there: {claimed}")
