"""Who owns a resource, and whether that cluster lives."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal


class Evidence(StrEnum):
    """Strongest first."""

    TAG = "tag"
    NAME = "name"
    NETWORK = "network"
    REFERENCE = "reference"
    WEAK = "weak"


@dataclass(frozen=True, slots=True)
class Claim:
    infra_id: str
    evidence: Evidence
    chain: tuple[str, ...]  # from the resource to the marker or name that proves it


@dataclass(frozen=True, slots=True)
class Attribution:
    claims: tuple[Claim, ...] = ()  # one a cluster, strongest first
    shared_with: tuple[str, ...] = ()  # clusters that borrow it, or that it serves

    @property
    def evidence(self) -> Evidence | None:
        return self.claims[0].evidence if self.claims else None

    @property
    def owners(self) -> tuple[str, ...]:
        """The clusters that it is a member of: a weak claim makes no member."""
        return tuple(claim.infra_id for claim in self.claims if claim.evidence is not Evidence.WEAK)

    @property
    def clusters(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(claim.infra_id for claim in self.claims), *self.shared_with]))

    @property
    def contested(self) -> bool:
        return bool(self.claims) and len(self.clusters) > 1


@dataclass(frozen=True, slots=True)
class ClusterName:
    """One entry of a liveness source, in lower case. With no infraID it speaks for every cluster of that name."""

    infra_id: str = ""
    name: str = ""
    pattern: str = ""  # a glob over infraIDs, for an `alive` source that knows only a part of them


@dataclass(frozen=True, slots=True)
class Answer:
    """What one liveness source said."""

    source: str
    says: Literal["alive", "dead"]
    entries: tuple[ClusterName, ...] = ()
    failure: str = ""  # down, stale, empty or malformed


class State(StrEnum):
    """Most protected first."""

    ALIVE = "alive"
    UNKNOWN = "unknown"
    SUSPECT = "suspect"
    DEAD = "dead"


@dataclass(frozen=True, slots=True)
class Verdict:
    infra_id: str
    state: State
    basis: str  # a short fixed word for the row of the liveness table that fits
    reason: str
    advice: str = ""  # the setting or step that would change it
    overdue: bool = False
    due: datetime | None = None  # when it turns dead if nothing changes
    machines: int = 0
    first_seen: datetime | None = None
    quiet_since: datetime | None = None  # since when it has shown no sign of life
    accounts: tuple[str, ...] = ()

    @property
    def leaking(self) -> bool:
        return self.overdue or self.state is not State.ALIVE
