"""Runs the commands that each schedule holds, with its folders moved under the test's."""

import shlex
from dataclasses import dataclass
from datetime import UTC, datetime
from string import Template

import pytest
import trustme

from tests.cron.support import CRON, documents
from tests.report.test_sending import smtp_server
from tests.support.memory_cloud import DEAD, small_cluster

DATA = "/var/lib/leak-auditor"
CONFIG = "/etc/leak-auditor/config.yaml"


@dataclass
class Schedule:
    nightly: list  # the arguments of each process
    weekly: list
    kept: str  # the folder that outlasts a run
    config: str = CONFIG


def crontab():
    lines = [line for line in (CRON / "crontab").read_text().splitlines() if line and not line.startswith("#")]
    variables = dict(line.split("=") for line in lines if not line[0].isdigit())
    jobs = {line.split()[4]: Template(line).safe_substitute(variables) for line in lines if line[0].isdigit()}
    nightly, weekly = (shlex.split(jobs[weekday].partition(">>")[0])[7:] for weekday in "*1")
    return Schedule([nightly], weekly, variables["DATA"])


def systemd():
    def setting(task, name):
        return (CRON / f"systemd/leak-auditor-{task}.service").read_text().split(f"\n{name}=")[1].split("\n")[0]

    nightly, weekly = (shlex.split(setting(task, "ExecStart"))[1:] for task in ("collect", "digest"))
    return Schedule([nightly], weekly, f"/var/lib/{setting('collect', 'StateDirectory')}")


def kubernetes(name):
    claim, *cronjobs = documents(f"kubernetes/{name}")
    jobs = [cronjob["spec"]["jobTemplate"]["spec"] for cronjob in cronjobs]
    kept, arguments = set(), []
    for pod in (job["template"]["spec"] for job in jobs):
        (container,) = pod["containers"]
        claimed = {"claimName": claim["metadata"]["name"]}
        (volume,) = [volume["name"] for volume in pod["volumes"] if volume.get("persistentVolumeClaim") == claimed]
        kept |= {mount["mountPath"] for mount in container["volumeMounts"] if mount["name"] == volume}
        arguments.append(container["args"])
    shards = range(jobs[0].get("completions", 1))
    nightly = [[word.replace("$(SHARD)", str(shard)) for word in arguments[0]] for shard in shards]
    return Schedule(nightly, arguments[1], *kept)


def workflow():
    steps = documents("github-actions.yml")[0]["jobs"]["run"]["steps"]
    runs = {step.get("if"): shlex.split(step["run"])[1:] for step in steps if "run" in step}
    restored, saved = (step["with"]["path"] for step in steps if step.get("uses", "").startswith("actions/cache/"))
    assert restored == saved
    return Schedule([runs["env.TASK == 'collect'"]], runs["env.TASK == 'digest'"], saved, "config.yaml")


SCHEDULES = {
    "crontab": crontab,
    "systemd": systemd,
    "cronjobs": lambda: kubernetes("cronjobs.yaml"),
    "shards": lambda: kubernetes("shards.yaml"),
    "workflow": workflow,
}


@pytest.fixture
def inbox():
    with smtp_server(trustme.CA(), "none", login=False) as inbox:
        yield inbox


def test_the_shards_cover_every_account():
    shards = [arguments[-1] for arguments in kubernetes("shards.yaml").nightly]
    assert shards == [f"{number}/{len(shards)}" for number in range(len(shards))]


@pytest.mark.parametrize("name", SCHEDULES)
def test_two_nights_and_a_digest(name, product, cloud, cli, inbox, time_machine):
    schedule = SCHEDULES[name]()

    def moved(text):
        return text.replace(schedule.config, str(product.config)).replace(DATA, str(product.dir / "data"))

    def run(arguments):
        finished = cli(*map(moved, arguments))
        assert finished.status == 0, finished.stderr

    leaks = small_cluster(cloud, DEAD)
    (product.dir / moved(schedule.kept)).mkdir()
    email = {"from": "a@example.test", "to": ["b@example.test"], "smtp": {"host": "127.0.0.1", "port": inbox.port}}
    product.configure(cloud.entry(), grace="12h", state=moved(f"{schedule.kept}/state.db"), email=email)
    for day, left in ((2, leaks), (3, set())):
        time_machine.move_to(datetime(2027, 1, day, 2, tzinfo=UTC))
        for arguments in schedule.nightly:
            run(arguments)
        assert set(cloud.things) == left
    run(schedule.weekly)
    assert len(inbox.messages) == 1
