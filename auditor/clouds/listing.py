"""What a lister is handed: where it is, and tools to share and parallelise reads."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from auditor.clouds.errors import CloudError
from auditor.model import AccountView, Flag, Link, Resource, Tags
from auditor.runtime import Runtime

T = TypeVar("T")
R = TypeVar("R")

SINGLE_READERS = 8


class Memo:
    """Reads that several kinds of one account need, made once in a scan. A failure is shared too."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._results: dict[Hashable, object] = {}

    def once(self, key: Hashable, read: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._results:
                try:
                    self._results[key] = read()
                except CloudError as error:
                    self._results[key] = error
        result = self._results[key]
        if isinstance(result, CloudError):
            raise result
        return cast(T, result)


@dataclass
class Listing:
    """One kind in one region of one account. The region is GLOBAL for a kind that is listed once."""

    account: AccountView
    region: str
    kind: str
    runtime: Runtime
    memo: Memo = field(default_factory=Memo)
    missed: list[tuple[str, CloudError]] = field(default_factory=list)

    def partial(self, error: CloudError, region: str = "") -> None:
        """Record that some items may be missing, and carry on. It becomes a gap."""
        self.missed.append((region or self.region, error))

    def map(self, read: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Single reads, concurrently and in order."""
        with self.runtime.pool(SINGLE_READERS) as pool:
            return list(pool.map(read, items))

    def resource(
        self,
        id: str,
        *,
        name: str | None = "",
        region: str = "",
        uid: str = "",
        created: datetime | str | None = None,
        state: str | None = "",
        tags: Mapping[str, str] | Iterable[tuple[str, str]] | None = (),
        tags_error: str = "",
        links: Iterable[Link] = (),
        aliases: Iterable[str | None] = (),
        mentions: Iterable[str | None] = (),
        flags: Iterable[Flag] = (),
        hold: str = "",
        usage: Iterable[tuple[str, float]] | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> Resource:
        """Links, aliases and mentions with no value are dropped. A time with no zone is UTC."""
        return Resource(
            cloud=self.account.cloud,
            account=self.account.name,
            region=region or self.region,
            kind=self.kind,
            id=id,
            name=name or "",
            uid=uid,
            created=utc(created),
            state=state or "",
            tags=as_tags(tags),
            tags_error=tags_error,
            links=tuple(dict.fromkeys(link for link in links if link.target)),
            aliases=tuple(filter(None, aliases)),
            mentions=tuple(filter(None, mentions)),
            flags=frozenset(flags),
            hold=hold,
            usage=None if usage is None else tuple(usage),
            data=data or {},
        )


def as_tags(tags: Mapping[str, str] | Iterable[tuple[str, str]] | None) -> Tags:
    return tuple(sorted(tags.items() if isinstance(tags, Mapping) else tags or ()))


def utc(moment: datetime | str | None) -> datetime | None:
    if not moment:
        return None
    parsed = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
