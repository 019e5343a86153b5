"""Opens the store and brings it to the newest format. The format's version is its Alembic revision."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from auditor.errors import StoreError

MIGRATIONS = Path(__file__).parent / "migrations"
REVISIONS = sorted(path.name[1:5] for path in (MIGRATIONS / "versions").glob("r[0-9]*.py"))
BUSY_SECONDS = 60
_MIGRATION_LOCK = 0x6C65616B


@dataclass(frozen=True)
class Store:
    engine: sa.Engine
    name: str  # safe to show
    file: Path | None  # of a SQLite store
    is_new: bool


@contextmanager
def open_store(state: Path | str) -> Iterator[Store]:
    """Within the block, a database error becomes a StoreError that names the store."""
    name = str(state) if isinstance(state, Path) else "the state database"
    try:
        engine = _sqlite(state) if isinstance(state, Path) else _postgresql(state)
    except (SQLAlchemyError, ValueError):
        raise StoreError("state: not a valid database URL") from None
    except OSError as error:
        raise StoreError(f"{name}: cannot be created: {error.strerror}") from None
    try:
        name = name if isinstance(state, Path) else engine.url.set(query={}).render_as_string()
        is_new = _migrate(engine, name)
        yield Store(engine, name, state if isinstance(state, Path) else None, is_new)
    except SQLAlchemyError as error:
        raise store_error(name, error) from None
    finally:
        engine.dispose()


def store_error(name: str, error: SQLAlchemyError) -> StoreError:
    cause = getattr(error, "orig", None) or error
    damaged = type(cause) is sqlite3.DatabaseError or "no such" in str(cause)
    advice = "; it is damaged: restore it, or move it aside to start anew (grace periods restart)" * damaged
    return StoreError(f"{name}: {str(cause).strip().splitlines()[0]}{advice}")


def upsert(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if not rows:
        return
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects.sqlite import insert
    else:
        from sqlalchemy.dialects.postgresql import insert  # type: ignore[assignment]
    statement = insert(table)
    updates = {column.name: statement.excluded[column.name] for column in table.columns if not column.primary_key}
    connection.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=updates), rows)


def _sqlite(file: Path) -> sa.Engine:
    file.parent.mkdir(parents=True, exist_ok=True)
    return sa.create_engine(sa.URL.create("sqlite", database=str(file)), connect_args={"timeout": BUSY_SECONDS})


def _postgresql(url: str) -> sa.Engine:
    return sa.create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 15})


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(sa.text("SELECT version_num FROM alembic_version")).scalar()


def _migrate(engine: sa.Engine, name: str) -> bool:
    """Returns whether the store was empty."""
    with engine.connect() as connection:
        if _revision(connection) == REVISIONS[-1]:
            return False
    from alembic import command
    from alembic.config import Config

    with engine.begin() as connection:
        # Shards start together; one of them migrates, all at once or not at all.
        sqlite = connection.dialect.name == "sqlite"
        connection.exec_driver_sql("BEGIN IMMEDIATE" if sqlite else f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        revision = _revision(connection)
        if revision is not None and revision not in REVISIONS:
            raise StoreError(f"{name}: its format ({revision}) is newer than this leak-auditor; upgrade it")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
    return revision is None
