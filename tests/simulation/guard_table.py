"""Switches off each safeguard in turn, and prints what notices as a Markdown table. Exits 1 if nothing does."""

import argparse
import contextlib
import io
import logging
import multiprocessing
import sys
import tempfile

import pytest

from auditor.loopback import confine, forget_credentials
from tests.simulation.history import History
from tests.simulation.mutations import MUTATIONS
from tests.simulation.world import Violation

TESTS = ("tests/policy", "tests/liveness", "tests/collect/test_bounds.py", "tests/collect/test_collecting.py")


class FirstFailure:
    name = ""

    def pytest_runtest_logreport(self, report):
        if report.failed and not self.name:
            self.name = report.nodeid.rpartition("::")[2].partition("[")[0]


def first_violation(histories):
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(histories):
            try:
                History(seed, folder).play()
            except Violation:
                return f"seed {seed}"
    return ""


def try_without(job):
    name, histories = job
    failure = FirstFailure()
    with MUTATIONS[name]() if name else contextlib.nullcontext(), contextlib.redirect_stdout(io.StringIO()):
        status = pytest.main(["-x", "-q", "--tb=no", "-p", "no:cacheprovider", *TESTS], plugins=[failure])
        assert status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED), status
        logging.disable(logging.CRITICAL)
        return name, failure.name, first_violation(histories)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=30)
    histories = parser.parse_args().histories
    forget_credentials()
    confine()
    print("| Switched off | First test to fail | Simulation |\n| --- | --- | --- |")
    sound = True
    with multiprocessing.get_context("fork").Pool(maxtasksperchild=1) as pool:
        for name, test, seed in pool.imap(try_without, [(name, histories) for name in ("", *MUTATIONS)]):
            print(f"| {name or 'nothing'} | {f'`{test}`' if test else 'none'} | {seed or 'passes'} |", flush=True)
            sound &= bool(test or seed) is bool(name)
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
