"""Puts a run on disk and into the ledger."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from auditor.cost import PriceBook
from auditor.errors import StoreError
from auditor.evaluate import Evaluation
from auditor.model import Run
from auditor.report import write_reports
from auditor.saved.inventory import write_inventory
from auditor.saved.plan import write_plan
from auditor.store.database import Store
from auditor.store.ledger import load_past, record_run


def new_run_id(now: datetime) -> str:
    """Sorts by time, and names the run's folder."""
    return f"{now:%Y-%m-%dT%H%M%S}Z-{secrets.token_hex(3)}"


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise StoreError(f"{folder}: cannot be written: {error.strerror or error}") from None


class Publisher:
    def __init__(self, store: Store, prices: PriceBook, run: Run, evaluation: Evaluation) -> None:
        self._store, self._prices, self._past = store, prices, load_past(store.engine, run)
        with writing_in(run.out):
            write_inventory(run.out, run.inventory, evaluation.before, run.plan.made)

    def write(self, run: Run) -> None:
        with writing_in(run.out):
            write_plan(run)
            write_reports(run, self._prices, self._past)

    def record(self, run: Run) -> Run:
        self.write(run)
        record_run(self._store.engine, run)
        return run
