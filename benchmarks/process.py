"""Runs a command on loopback with no real credentials, and measures it.

On Linux a child's peak memory starts at its parent's, so this file, run as a script, is the small parent between.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Usage(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_mb: float


def measure(command: Sequence[str | Path], environment: Mapping[str, str]) -> Usage:
    guard = {"PYTHONPATH": os.pathsep.join([str(ROOT / "tests/support/guard"), str(ROOT)])}
    guard["PYTHONDONTWRITEBYTECODE"] = ""  # an installed tool has its bytecode
    parent = [sys.executable, "-S", __file__, *map(str, command)]
    done = subprocess.run(parent, env={**os.environ, **guard, **environment}, capture_output=True, text=True)
    if done.returncode:
        raise ChildProcessError(f"{' '.join(parent[3:])} ended with status {done.returncode}:\n{done.stderr[-3000:]}")
    return Usage(*json.loads(done.stdout))


def _run(command: list[str]) -> int:
    started = time.perf_counter()
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    _, status, used = os.wait4(child.pid, 0)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    peak_mb = used.ru_maxrss * bytes_per_unit / 1e6
    print(json.dumps([time.perf_counter() - started, used.ru_utime + used.ru_stime, peak_mb]))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_run(sys.argv[1:]))
