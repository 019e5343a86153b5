"""A real PostgreSQL server on loopback, in a temporary folder, for as long as the tests run."""

import atexit
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import psycopg

USER, PASSWORD = "auditor", "fake-s3cret"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _programs():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (installed and installed[-1])
    assert initdb, "PostgreSQL's server is not installed; `make test-fleet` installs it"
    return Path(initdb).resolve().parent


class Postgres:
    def __init__(self):
        programs, self.port, self._numbers = _programs(), free_port(), itertools.count()
        self.folder = Path(tempfile.mkdtemp(prefix="leak-auditor-postgres-"))
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
        (self.folder / "password").write_text(PASSWORD)
        who = {"cwd": self.folder}
        if os.geteuid() == 0:  # the server refuses to run as root
            nobody = pwd.getpwnam("nobody")
            who |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        create = ["-U", USER, "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([programs / "initdb", "-D", "data", *create], check=True, stdout=subprocess.DEVNULL, **who)
        serve = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", "fsync=off", "-c", "timezone=Asia/Tokyo"]
        with (self.folder / "log").open("w") as log:
            self._process = subprocess.Popen([programs / "postgres", "-D", "data", *serve], stderr=log, **who)
        atexit.register(self._stop)
        while not self._answers():
            assert self._process.poll() is None, (self.folder / "log").read_text()
            time.sleep(0.05)

    def url(self, database):
        return f"postgresql+psycopg://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def execute(self, statement):
        with psycopg.connect(self.url("postgres").replace("+psycopg", ""), autocommit=True) as connection:
            connection.execute(statement)

    def end_lock_holders(self):
        """What a restart of the server, or a broken connection, does to them."""
        self.execute("SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory'")

    def _answers(self):
        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    def _stop(self):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()


@cache
def postgres():
    return Postgres()
