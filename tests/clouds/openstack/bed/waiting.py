"""Whether services are up, and whether their ports are free."""

import socket
import sys
import time
from pathlib import Path

from layout import DIR, HOST, NEEDS, PORT, RUN


def until(what, check, seconds=180):
    deadline = time.monotonic() + seconds
    while not check():
        if time.monotonic() > deadline:
            sys.exit(f"timed out waiting for {what}; see {DIR / 'log'}")
        for record in (DIR / "pids").iterdir():
            pid = record.read_text().split()[:1]
            if pid and not Path("/proc", pid[0], "cwd").exists():
                sys.exit(f"{record.name} exited; see {DIR / 'log' / record.name}.log")
        time.sleep(0.1)


def listening(name):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, PORT[name])) == 0


def wait(name):
    until(name, lambda: listening(name))


def free(*names):
    for name in names:
        if name not in PORT:
            sys.exit(f"unknown service {name}")
        if missing := NEEDS.get(name, set()) - set(names):
            sys.exit(f"{name} needs {' '.join(sorted(missing))}")
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((HOST, PORT[name]))
            except OSError:
                sys.exit(f"port {PORT[name]} ({name}) is taken; install with another OS_BED_PORT")


def wait_for_catalog():
    until("the catalog", (RUN / "catalog-ready").exists)
