"""The gate that every write passes. Only the collector opens it, for one step on one thread."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from auditor.clouds.errors import WriteRefused

_before_write: ContextVar[Callable[[str], None] | None] = ContextVar("before_write", default=None)


@contextmanager
def writes_permitted(before_write: Callable[[str], None]) -> Iterator[None]:
    """`before_write(operation)` runs ahead of each write, and stops it by raising."""
    token = _before_write.set(before_write)
    try:
        yield
    finally:
        _before_write.reset(token)


def authorize_write(operation: str) -> None:
    before_write = _before_write.get()
    if before_write is None:
        raise WriteRefused(f"{operation} is not a read, and nothing is being collected")
    before_write(operation)
