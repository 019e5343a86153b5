"""The record of every write: in `journal.jsonl` beside the report, and in the store."""

import json
import os
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from auditor.errors import StoreError
from auditor.store import schema
from auditor.store.database import Store, store_error

JOURNAL_FILE = "journal.jsonl"
JOURNAL_VERSION = 1


@dataclass(frozen=True)
class Event:
    at: datetime
    run: str
    event: str  # intent, call, or an outcome's status
    step: str  # delete, await, detach, unmark
    cloud: str
    account: str
    region: str
    kind: str
    id: str
    name: str
    infra_id: str
    rule: str
    evidence: str
    detail: str


class Journal:
    def __init__(self, folder: Path, store: Store) -> None:
        self._path, self._store, self._lock = folder / JOURNAL_FILE, store, threading.Lock()
        self.note([])

    def record(self, events: Sequence[Event]) -> None:
        """Durable in both places when it returns."""
        if not events:
            return
        self.note(events)
        try:
            with self._store.engine.begin() as connection:
                connection.execute(sa.insert(schema.journal), [asdict(event) for event in events])
        except SQLAlchemyError as error:
            raise store_error(self._store.name, error) from None

    def note(self, events: Sequence[Event]) -> None:
        """In the file alone; safe from any thread."""
        lines = [json.dumps({"version": JOURNAL_VERSION, **asdict(one), "at": one.at.isoformat()}) for one in events]
        try:
            with self._lock, self._path.open("ab+") as file:
                if file.tell():
                    file.seek(-1, os.SEEK_END)
                    if file.read(1) != b"\n":  # a full disk cut the last line short
                        lines.insert(0, "")
                file.write("".join(f"{line}\n" for line in lines).encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise StoreError(f"{self._path}: cannot be written: {error.strerror}") from None


def find_events(engine: sa.Engine, name: str) -> list[Event]:
    """Those of a resource, by id or name, or of a cluster; oldest first."""
    table = schema.journal
    fits = sa.or_(table.c.id == name, table.c.name == name, table.c.infra_id == name.lower())
    query = sa.select(*(column for column in table.c if column.name != "number")).where(fits).order_by(table.c.number)
    with engine.connect() as connection:
        return [Event(**row) for row in connection.execute(query).mappings()]
