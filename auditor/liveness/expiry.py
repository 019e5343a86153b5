"""A cluster's expiry, from the tags of its members."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from auditor.model import Resource
from auditor.moments import parse_moment


@dataclass(frozen=True, slots=True)
class Expiry:
    latest: datetime | None = None
    unreadable: str = ""
    certain: bool = False  # a member that is plainly its own says so, and no member's tags are hidden


@lru_cache(maxsize=4096)
def plain_key(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def read_expiry(members: Iterable[Resource], own: Collection[str], keys: Collection[str]) -> Expiry:
    """`own` holds the keys of members by tag or name; `keys` are tag keys as `plain_key` gives them."""
    carriers: dict[tuple[str, str], Resource] = {}
    vouched = hidden = False
    for member in members:
        hidden = hidden or bool(member.tags_error)
        for tag in member.tags:
            if plain_key(tag[0]) in keys:
                carriers[tag] = member
                vouched = vouched or member.key in own
    moments = []
    for (key, value), member in carriers.items():
        try:
            moments.append(parse_moment(value))
        except ValueError as error:
            return Expiry(unreadable=f"the tag {key} on {member.label} cannot be read: {error}")
    return Expiry(max(moments, default=None), certain=vouched and not hidden)
