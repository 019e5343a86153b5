"""What was decided, and what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from auditor.model.history import Keep
from auditor.model.inventory import Inventory, Resource
from auditor.model.judgement import Attribution, State, Verdict


class Action(StrEnum):
    """Most protective first."""

    KEEP = "keep"
    REPORT = "report"
    DELETE = "delete"


@dataclass(frozen=True, slots=True)
class Decision:
    resource: Resource
    attribution: Attribution
    infra_id: str  # the cluster that it is reported under; empty for an orphan
    verdict: State | None  # the most protected among all clusters that claim or share it
    action: Action  # after the guards
    rule: str
    reason: str
    first_seen: datetime
    guard: str = ""  # the guard that overrode the rule
    blockers: tuple[str, ...] = ()  # keys of the resources that hold it
    needs: tuple[str, ...] = ()  # keys of the resources that it lives in, uses, is part of or attached to
    is_part: bool = False  # the provider removes it with its parent
    monthly_usd: float | None = None
    price_note: str = ""


@dataclass(frozen=True, slots=True)
class Unmark:
    """A dead cluster's `shared` marker on a resource that it only borrowed."""

    resource: Resource
    infra_id: str
    tag: tuple[str, str]

    @property
    def key(self) -> str:
        return f"{self.resource.key}#{self.tag[0]}={self.tag[1]}"


@dataclass(frozen=True, slots=True)
class Plan:
    made: datetime
    scopes: Mapping[str, str]  # account name to `AccountView.scope`
    verdicts: tuple[Verdict, ...]  # every cluster with a trace in the inventory, live ones too
    entries: tuple[Decision, ...]  # the leaks
    unmarks: tuple[Unmark, ...] = ()
    keeps: tuple[Keep, ...] = ()  # those in force
    warnings: tuple[str, ...] = ()

    @property
    def deletions(self) -> tuple[Decision, ...]:
        return tuple(entry for entry in self.entries if entry.action is Action.DELETE)


class Status(StrEnum):
    DELETED = "deleted"  # a read confirmed it
    UNMARKED = "unmarked"
    PENDING = "pending"  # the cloud accepted the delete, but it was still there at the end
    FAILED = "failed"
    BLOCKED = "blocked"  # something that has to go first did not
    SKIPPED = "skipped"  # not tried: a limit, a lock, a stop, or it no longer qualified


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Status
    at: datetime
    detail: str = ""
    blockers: tuple[str, ...] = ()  # keys, where the blocker is in the inventory


@dataclass(frozen=True, slots=True)
class Problem:
    """Something besides a gap that leaves a run incomplete."""

    topic: str  # source, limit, lock, delete, deadline, store
    text: str
    remedy: str = ""
    account: str = ""


@dataclass(frozen=True, slots=True)
class Run:
    """The result of `audit`, `collect` or `apply`; also what the reports are made of while one is under way."""

    id: str
    command: str  # audit, replay, collect, apply
    started: datetime
    out: Path
    inventory: Inventory
    plan: Plan
    finished: datetime | None = None
    outcomes: Mapping[str, Outcome] = field(default_factory=dict)  # by the key of a resource or an unmark
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    stopped: bool = False  # a signal or the user ended it early

    @property
    def complete(self) -> bool:
        return not self.problems and not self.inventory.gaps

    @property
    def deleted(self) -> tuple[Decision, ...]:
        done = {key for key, outcome in self.outcomes.items() if outcome.status is Status.DELETED}
        return tuple(entry for entry in self.plan.entries if entry.resource.key in done)
