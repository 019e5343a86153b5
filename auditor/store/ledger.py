"""The record of runs and leaks over time."""

from dataclasses import dataclass

from sqlalchemy import Engine

from auditor.model import Run


@dataclass(frozen=True)
class Past:
    """What the ledger knew before a run."""


def load_past(engine: Engine, run: Run) -> Past:
    return Past()


def record_run(engine: Engine, run: Run) -> None:
    """The tables follow with migration 0002."""
