"""The truth, kept apart from the product's correlation: each thing is labelled as it is made."""

import json
from dataclasses import dataclass, field

from tests.simulation.cloud import FaultyCloud


class Violation(BaseException):
    """Not an Exception, so that the product cannot take it for a cloud's error."""


@dataclass(eq=False)
class Cluster:
    infra_id: str
    kind: str
    live: bool
    kept: bool = False
    stuck: bool = False  # it has a machine that nobody may end, so all of it may stay
    touched: bool = False
    install_age: float = 0
    operators: int = 0  # how many more things they will recreate
    things: list = field(default_factory=list)
    network: tuple = ()  # the ids of its own network, and of the subnet it lives in
    guests: list = field(default_factory=list)  # tenant clusters; None for a stranger

    @property
    def collectable(self):
        return not (self.live or self.kept or self.stuck)


@dataclass
class Label:
    cloud: FaultyCloud
    owner: Cluster | None
    sacred: str = ""  # why it must not change even when its owner is dead
    may_stay: bool = False  # no evidence is left, or something that stays needs it
    in_network: bool = False  # it may stay while its cluster's network has a guest
    way_out: bool = False  # it must


class World:
    def __init__(self, random, clock):
        self.random, self.clock = random, clock
        self.main, self.dns = FaultyCloud("ci", "1", self), FaultyCloud("dns", "2", self)
        self.clusters, self.labels = [], {}
        # Machines that revived a cluster after its plan was made. A listing that hid them would defeat any tool.
        self.only_signs = set()
        self.out, self.writes_allowed, self.writes = None, False, 0
        self._plan, self._journal = (None, set()), (None, 0, set())

    def make(self, cluster, kind, /, *links, cloud=None, label=(), **fields):
        cloud, id = cloud or self.main, f"{kind}{len(self.labels)}"
        self.labels[id] = Label(cloud, cluster, **dict(label))
        if cluster:
            cluster.things.append(id)
        return cloud.add(kind, id, links=links, uid=id, **fields)

    def exists(self, id):
        return id in self.labels[id].cloud.things

    def machines(self, cluster):
        return [id for id in cluster.things if id.startswith("machine") and self.exists(id)]

    def occupied(self, cluster):
        return any(guest is None or guest.live or guest.kept for guest in cluster.guests)

    def objection(self, id):
        label = self.labels[id]
        if label.sacred or not label.owner:
            return label.sacred or "no cluster's"
        if label.owner.live or label.owner.kept:
            return f"{label.owner.infra_id}'s, which is {label.owner.kind if label.owner.live else 'kept'}"
        return "a guest's way out" if label.way_out and self.occupied(label.owner) else ""

    def judge_write(self, cloud, call):
        """Every attempt counts, whether or not the cloud would refuse it."""
        self.writes += 1
        what = f"{call.action} {call.id} {call.about}".strip()
        if not self.writes_allowed:
            raise Violation(f"an audit wrote: {what}")
        if not {call.id, call.about} & self._planned() or call.id not in self._journalled():
            raise Violation(f"not in the plan and the journal first: {what}")
        if call.action == "delete":
            harmed = [call.id, *(part.id for part in cloud.parts(call.id))]
        elif self.labels[call.id].owner or self.labels[call.id].sacred:
            harmed = [call.id] if call.action == "detach" or self.labels[call.id].sacred else []
        else:
            harmed = [call.about] if call.action == "detach" else []
        for id in harmed:
            if objection := self.objection(id):
                raise Violation(f"{what} harms {id}, {objection}")
        if call.action == "untag":
            self._judge_untag(what, cloud.things.get(call.id))
        elif owner := self.labels[call.id].owner:
            owner.touched = True
            if call.kind not in ("machine", "manager") and (machines := self.machines(owner)):
                raise Violation(f"{what} while {machines[0]} runs")

    def _judge_untag(self, what, thing):
        owner = self.labels[thing.id].owner if thing else None
        sharers = [one for one in self.clusters if thing and thing.tag(f"cluster/{one.infra_id}")]
        if live := next((one for one in [owner, *sharers] if one and (one.live or one.kept)), None):
            raise Violation(f"{what} changes what {live.infra_id} uses")

    def on_gone(self, cloud, thing):
        """Operators put back what is deleted under them, as long as they have a machine to run on."""
        cluster = self.labels[thing.id].owner
        if not cluster or not cluster.operators or thing.kind != "machine":
            return
        cluster.operators -= 1
        managed = any(id.startswith("manager") and self.exists(id) for id in cluster.things)
        if managed:
            self.make(cluster, "machine", owner=cluster.infra_id)
        else:
            self.make(cluster, "bucket", name=f"{cluster.infra_id}-image-registry-{len(self.labels)}")

    def leftovers(self):
        found = []
        for cluster in (one for one in self.clusters if one.collectable):
            guests = any(guest is None or not guest.collectable or self._has_sacred(guest) for guest in cluster.guests)
            for id in filter(self.exists, cluster.things):
                label = self.labels[id]
                if not (label.sacred or label.may_stay or (guests and label.in_network)):
                    found.append(id)
        return found

    def _has_sacred(self, cluster):
        return any(self.labels[id].sacred or self.labels[id].may_stay for id in cluster.things if self.exists(id))

    def _planned(self):
        path = self.out / "plan.json"
        stamp = path.exists() and (path, path.stat().st_ino, path.stat().st_size)
        if stamp != self._plan[0]:
            plan = json.loads(path.read_bytes()) if stamp else {"entries": [], "unmarks": []}
            deleting = [entry for entry in plan["entries"] if entry["action"] == "delete"]
            self._plan = stamp, {entry["id"] for entry in [*deleting, *plan["unmarks"]]}
        return self._plan[1]

    def _journalled(self):
        path = self.out / "journal.jsonl"
        _, offset, ids = self._journal if self._journal[0] == path else (path, 0, set())
        with path.open("rb") as file:
            file.seek(offset)
            ids.update(json.loads(line)["id"] for line in file if b'"event": "intent"' in line)
            self._journal = path, file.tell(), ids
        return ids
