"""One collector for an account at a time. A lock lapses when its holder dies."""

import hashlib
from typing import Protocol

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.exc import SQLAlchemyError

from auditor.errors import StoreError
from auditor.store.database import Store


class Locks(Protocol):
    def acquire(self, scope: str) -> bool:
        """Does not wait."""

    def intact(self) -> bool:
        """Whether all that were acquired are still held. Asked before each step."""

    def release(self) -> None: ...


def account_locks(store: Store) -> Locks:
    return _FileLocks(str(store.file.resolve())) if store.file else _AdvisoryLocks(store.engine)


def _digest(scope: str) -> bytes:
    return hashlib.sha256(scope.encode()).digest()[:8]


class _FileLocks:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._held: list[FileLock] = []

    def acquire(self, scope: str) -> bool:
        lock = FileLock(f"{self._prefix}.{_digest(scope).hex()}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise StoreError(f"{lock.lock_file}: cannot be locked: {error.strerror}") from None
        self._held.append(lock)
        return True

    def intact(self) -> bool:
        return all(lock.is_locked for lock in self._held)

    def release(self) -> None:
        while self._held:
            self._held.pop().release()


class _AdvisoryLocks:
    """They belong to one connection, so the server drops them with it."""

    def __init__(self, engine: sa.Engine) -> None:
        self._connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self._lost = False

    def acquire(self, scope: str) -> bool:
        key = sa.literal(int.from_bytes(_digest(scope), signed=True), sa.BigInteger)
        return bool(self._connection.scalar(sa.select(sa.func.pg_try_advisory_lock(key))))

    def intact(self) -> bool:
        try:
            if not self._lost:
                self._connection.scalar(sa.select(1))
        except SQLAlchemyError:
            self._lost = True
        return not self._lost

    def release(self) -> None:
        self._connection.invalidate()
        self._connection.close()
