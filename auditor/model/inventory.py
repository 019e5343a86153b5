"""What a scan saw, and what it could not see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

GLOBAL = "global"

# Pairs, because some clouds allow one key twice.
Tags = tuple[tuple[str, str], ...]


class LinkType(StrEnum):
    INSIDE = "inside"
    USES = "uses"
    ATTACHED = "attached"
    PART_OF = "part_of"


@dataclass(frozen=True, slots=True)
class Link:
    """A relation to another resource. `auditor.clouds.links` builds and explains each form.

    `target` is an id in the same account (same region, or global), or an alias anywhere.
    """

    type: LinkType
    kind: str
    target: str
    reverse: bool = False
    firm: bool = False
    undo: str = ""


class Flag(StrEnum):
    DEFAULT = "default"  # the provider's default network, or a default piece of it
    FOREIGN = "foreign"  # visible here, but another account's or project's
    PROTECTED = "protected"  # deletion protection is on
    STRANGER = "stranger"  # the interface of a service that is not inventoried
    HOSTED = "hosted"  # shows that its cluster's control plane runs elsewhere
    HANDMADE = "handmade"  # of a kind that controllers generate, but this one they did not
    IDLE = "idle"  # costs money while nothing uses it; an orphan if no cluster owns it


@dataclass(frozen=True, slots=True)
class Resource:
    cloud: str
    account: str  # the account's name in the config
    region: str
    kind: str
    id: str
    name: str = ""
    uid: str = ""  # the immutable id, where `id` can be used again
    created: datetime | None = None
    state: str = ""
    tags: Tags = ()
    tags_error: str = ""  # why the tags could not be read
    links: tuple[Link, ...] = ()
    aliases: tuple[str, ...] = ()  # names that are unique across accounts and regions: ARN, URL, DNS name
    mentions: tuple[str, ...] = ()  # declared fields that may hold an infraID: display name, target tags
    flags: frozenset[Flag] = frozenset()
    hold: str = ""  # why it must never be deleted, where no flag says it: "AWS Backup manages it"
    usage: tuple[tuple[str, float], ...] | None = None  # (price item, quantity); () is free, None is unpriced
    data: Mapping[str, Any] = field(default_factory=dict)  # JSON values that its own cloud needs; never secrets
    key: str = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "key", f"{self.account}/{self.region}/{self.kind}/{self.id}")

    @property
    def identity(self) -> str:
        """Unique within its account and over time: a namesake made later has another."""
        born = self.uid or (self.created.isoformat() if self.created else "")
        return f"{self.region}/{self.kind}/{self.id}@{born}"

    @property
    def label(self) -> str:
        return f"{self.kind} {self.id}"

    def tag(self, key: str) -> str | None:
        return next((value for name, value in self.tags if name == key), None)


@dataclass(frozen=True, slots=True)
class Gap:
    """A listing that failed, was denied or came back partial. An empty kind stands for the whole account."""

    account: str
    region: str
    kind: str
    cause: str
    remedy: str
    tags_only: bool = False  # every resource was listed, but not every resource's tags


@dataclass(frozen=True, slots=True)
class Quota:
    """A limit on how many resources of `kinds` a region holds; or on their `data[measure]`, summed."""

    account: str
    region: str
    name: str  # plural, as in "14 of 20 VPCs"
    limit: float
    kinds: tuple[str, ...]
    used: float | None = None  # where the cloud tells; else it is counted in the inventory
    measure: str = ""


@dataclass(frozen=True, slots=True)
class AccountView:
    """An account as the scan met it."""

    name: str
    cloud: str
    id: str
    regions: tuple[str, ...] = ()  # those scanned in full
    collect: bool = False
    infer: bool = True  # whether a lack of machines here says anything
    group: str = ""
    refused: str = ""  # why it was not scanned
    skip_kinds: tuple[str, ...] = ()

    @property
    def scope(self) -> str:
        """What the store and the locks know it by: a name in the config can change."""
        return f"{self.cloud}/{self.id or self.name}"

    def covers(self, region: str) -> bool:
        return region == GLOBAL or region in self.regions


@dataclass(frozen=True, slots=True)
class Inventory:
    taken: datetime
    accounts: tuple[AccountView, ...]
    resources: tuple[Resource, ...]
    gaps: tuple[Gap, ...] = ()
    quotas: tuple[Quota, ...] = ()
    notes: tuple[str, ...] = ()  # a service not offered, a quota that could not be read
