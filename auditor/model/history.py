"""What earlier runs remembered. Accounts appear by `AccountView.scope`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from auditor.model.judgement import Claim


@dataclass(frozen=True, slots=True)
class ResourceRecord:
    first_seen: datetime
    idle_since: datetime | None = None
    member_of: tuple[str, ...] = ()
    claim: Claim | None = None  # one that other resources proved, and that has to outlive them
    marks: str = ""  # its own name and markers when the claim was made
    targets: tuple[str, ...] = ()  # what it pointed at then


@dataclass(frozen=True, slots=True)
class ClusterRecord:
    """One cluster in one account."""

    first_seen: datetime
    last_seen: datetime
    quiet_since: datetime | None = None
    collecting_since: datetime | None = None
    has_machines: bool = False
    marked: bool = False  # it has had a member here by tag or name
    confirmed: bool = False  # a marker or a source has spelt the ID out, not only a name template
    hosted: bool = False
    uuid: str = ""
    expires: datetime | None = None


@dataclass(frozen=True, slots=True)
class Keep:
    """A person's say on a resource or a cluster."""

    target: str
    until: datetime
    reason: str
    author: str
    created: datetime


@dataclass(frozen=True, slots=True)
class History:
    resources: Mapping[str, Mapping[str, ResourceRecord]] = field(default_factory=dict)  # by scope, then identity
    clusters: Mapping[str, Mapping[str, ClusterRecord]] = field(default_factory=dict)  # by infraID, then scope
    keeps: tuple[Keep, ...] = ()
