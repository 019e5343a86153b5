"""Runs go into a real store the way the pipeline puts them there."""

from dataclasses import replace

import pytest

from auditor.store.database import open_store
from auditor.store.ledger import load_past, record_run


@pytest.fixture
def engine(tmp_path):
    with open_store(tmp_path / "state.db") as store:
        yield store.engine


def record(engine, run):
    """Returns what was known before it."""
    past = load_past(engine, run)
    if run.command == "collect":
        record_run(engine, replace(run, finished=None, outcomes={}))
    record_run(engine, run)
    return past
