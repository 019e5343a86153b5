"""Drives leak-auditor as a user does: a config file, a command, and the files that it writes."""

import csv
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from auditor.runtime import Runtime


class HurriedRuntime(Runtime):
    """Real threads on a clock whose waits pass `speed` times faster, and that `advance` moves on."""

    def __init__(self, speed=20):
        super().__init__()
        self.speed, self.offset = speed, timedelta()

    def advance(self, **delta):
        self.offset += timedelta(**delta)

    def now(self):
        return super().now() + self.offset

    def monotonic(self):
        return time.monotonic() * self.speed

    def sleep(self, seconds):
        super().sleep(seconds / self.speed)

    def wait(self, pending, seconds):
        super().wait(pending, seconds / self.speed if pending else seconds)


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str


class Product:
    """`audit`, `collect` and `apply` use the Python API in this process; `cli` starts the real command."""

    def __init__(self, folder):
        self.dir, self.config, self.runs, self.out = Path(folder), Path(folder) / "config.yaml", 0, None
        self.runtime = HurriedRuntime()

    def configure(self, *accounts, grace="0s", alive=None, dead=None, rules=None, clusters=None, **sections):
        """`alive` and `dead` are lists of infraIDs; `rules` holds pack names, and rules as dicts."""
        clusters = {"grace": grace, "match": ["ci-op-*", "dead-*", "live-*", "demo-*"], **(clusters or {})}
        for says, names in (("alive", alive), ("dead", dead)):
            if names is not None:
                (self.dir / f"{says}.txt").write_text("".join(f"{name}\n" for name in names))
                clusters[says] = [{"file": f"{says}.txt"}]
        if rules is not None:
            sections["rules"] = [rule for rule in rules if isinstance(rule, str)]
            if own := [rule for rule in rules if isinstance(rule, dict)]:
                (self.dir / "own.yaml").write_text(json.dumps({"rules": own}, indent=1))
                sections["rules"].append("own.yaml")
        self.config.write_text(json.dumps({"accounts": accounts, "clusters": clusters, **sections}, indent=1))

    def next_out(self):
        self.runs += 1
        self.out = self.dir / f"run{self.runs}"
        return self.out

    def audit(self, **options):
        import auditor

        return auditor.audit(self.config, out=self.next_out(), runtime=self.runtime, **options)

    def collect(self, **options):
        import auditor

        return auditor.collect(self.config, out=self.next_out(), runtime=self.runtime, **options)

    def apply(self, plan, **options):
        import auditor

        return auditor.apply(plan, self.config, out=self.next_out(), runtime=self.runtime, **options)

    def command(self, *args):
        return [sys.executable, "-m", "auditor", *map(str, args)]

    def cli(self, *args, env=None, timeout=240):
        done = subprocess.run(
            self.command(*args),
            cwd=self.dir,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert "Traceback" not in done.stderr and "leak-auditor: unexpected" not in done.stderr, done.stderr
        return Finished(done.returncode, done.stdout, done.stderr)

    def rows(self, name="leaks.csv"):
        with open(self.out / name, encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def row(self, id_or_name):
        (row,) = [row for row in self.rows() if id_or_name in (row["id"], row["name"])]
        return row

    def journal(self):
        return [json.loads(line) for line in (self.out / "journal.jsonl").read_text().splitlines()]
