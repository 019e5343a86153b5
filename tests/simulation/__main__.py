"""python -m tests.simulation [--histories N] [--first SEED]; `--seed S` replays one, with its log and files."""

import argparse
import gc
import logging
import multiprocessing
import os
import sys
import tempfile
import time
from collections import Counter
from dataclasses import asdict

from auditor.loopback import confine, forget_credentials
from tests.simulation.history import History
from tests.simulation.world import Violation

IN_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
BATCH = 50


def play_batch(seeds):
    totals, failures = Counter(), []
    with tempfile.TemporaryDirectory(dir=IN_MEMORY) as folder:
        for seed in seeds:
            try:
                totals.update(asdict(History(seed, folder).play()))
            except (Violation, Exception) as fault:
                failures.append(f"seed {seed}: {type(fault).__name__}: {fault}")
    return totals, failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--seed", type=int)
    options = parser.parse_args()
    forget_credentials()
    confine()
    if options.seed is not None:
        logging.basicConfig(level=logging.INFO, format="%(message)s")
        folder = tempfile.mkdtemp(prefix="history-")
        print(f"files in {folder}", flush=True)
        return print(History(options.seed, folder).play())
    logging.disable(logging.CRITICAL)
    play_batch([0])  # loads every module once, for the workers to inherit and the garbage collector to skip
    gc.freeze()
    seeds, started = range(options.first, options.first + options.histories), time.monotonic()
    totals, violations = Counter(), 0
    with multiprocessing.Pool(options.processes) as pool:
        for tally, failures in pool.imap(play_batch, [seeds[i : i + BATCH] for i in range(0, len(seeds), BATCH)]):
            totals, violations = totals + tally, violations + len(failures)
            for failure in failures:
                print(failure, flush=True)
    counts = ", ".join(f"{number:,} {name}" for name, number in totals.items())
    print(f"{len(seeds):,} histories, {violations} violations, in {time.monotonic() - started:.0f} s: {counts}")
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
