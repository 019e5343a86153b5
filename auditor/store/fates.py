"""What became of a resource: the journal's account of it, completed by the ledger's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from auditor.model import Status
from auditor.store.journal import Event, find_events, is_called
from auditor.store.ledger_records import End, Leak
from auditor.store.ledger_tables import leaks

UNCONFIRMED, NOT_DELETED = "unconfirmed", "not deleted"
_REMOVALS = ("delete", "await")
_ENDINGS = {
    End.COLLECTED: "it was gone before its turn",
    End.VANISHED: "it went by itself, or someone else removed it",
    End.RECOVERED: "it turned out to be in use",
    End.UNWATCHED: "the config no longer covers it",
}


@dataclass(frozen=True)
class Fate:
    account: str
    region: str
    kind: str
    id: str
    name: str
    infra_id: str
    outcome: str  # deleted, unconfirmed, failed, or not deleted
    at: datetime
    run: str
    detail: str = ""
    rule: str = ""
    reason: str = ""
    evidence: str = ""


def find_fates(engine: sa.Engine, name: str) -> list[Fate]:
    """Of a resource, or of a cluster's resources; oldest first. An id that was used again has several."""
    steps: dict[tuple[str, ...], list[Event]] = defaultdict(list)
    for event in find_events(engine, name):
        steps[event.account, event.region, event.kind, event.id].append(event)
    fates = {place: _from_journal(events) for place, events in steps.items()}
    query = sa.select(*(leaks.c[field] for field in Leak._fields)).where(is_called(leaks, leaks.c.resource_id, name))
    with engine.connect() as connection:
        for leak in map(Leak._make, connection.execute(query.order_by(leaks.c.row))):
            _complete(fates.setdefault((leak.account, leak.region, leak.kind, leak.resource_id), []), leak)
    return sorted((fate for some in fates.values() for fate in some), key=lambda fate: fate.at)


def _from_journal(events: Sequence[Event]) -> list[Fate]:
    fates: list[Fate] = []
    reason = ""
    for event in (one for one in events if one.step in _REMOVALS):
        reason = event.detail if event.event == "intent" else reason
        outcome = event.event if event.event in (Status.DELETED, Status.FAILED) else UNCONFIRMED
        detail = "" if event.detail == reason else event.detail
        place = (event.account, event.region, event.kind, event.id, event.name, event.infra_id)
        if fates and fates[-1].outcome != Status.DELETED:
            fates.pop()
        fates.append(Fate(*place, outcome, event.at, event.run, detail, event.rule, reason, event.evidence))
    if changes := [one for one in events if one.event in ("detached", Status.UNMARKED) and not fates]:
        last = changes[-1]
        place = (last.account, last.region, last.kind, last.id, last.name, last.infra_id)
        fates.append(Fate(*place, NOT_DELETED, last.at, last.run, f"only changed: {last.detail}"))
    return fates


def _complete(fates: list[Fate], leak: Leak) -> None:
    """`fates` are those of the leak's id."""
    ending = (
        _ENDINGS[End(leak.ending)] if leak.ended else f"still there when last seen, with the action '{leak.action}'"
    )
    place = (leak.account, leak.region, leak.kind, leak.resource_id, leak.name, leak.infra_id)
    spared = Fate(*place, NOT_DELETED, leak.ended or leak.last_seen, leak.last_run, ending)
    at = next((at for at, fate in enumerate(fates) if fate.outcome != NOT_DELETED and _is_of(fate, leak)), None)
    if at is None:
        fates.append(spared)
    elif fates[at].outcome == UNCONFIRMED and leak.ending in (End.COLLECTED, End.VANISHED):
        detail = f"the run did not see it go; run {leak.last_run} found it gone"
        fates[at] = replace(fates[at], outcome=Status.DELETED, detail=detail)
    elif fates[at].outcome == UNCONFIRMED and spared.at > fates[at].at:
        fates[at] = replace(spared, detail=f"run {fates[at].run} tried; {ending}")


def _is_of(fate: Fate, leak: Leak) -> bool:
    return leak.first_seen <= fate.at and (leak.ended is None or fate.at <= leak.ended or fate.run == leak.last_run)
