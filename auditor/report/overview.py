"""The figures at the top of the report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from auditor.model import Run, State
from auditor.report.figures import Tally, grouped, tally
from auditor.report.groups import Group, Row
from auditor.store.ledger_records import TREND_RUNS, End, Leak, Past
from auditor.store.ledger_tracking import Tracked


@dataclass(frozen=True, slots=True)
class Point:
    """One run in the trend."""

    at: datetime
    leaks: int
    usd: float
    deleted: int
    deleted_usd: float


@dataclass(frozen=True, slots=True)
class Change:
    label: str
    tally: Tally
    leaks: Sequence[Leak]


@dataclass(frozen=True, slots=True)
class Overview:
    found: Tally
    remaining: Tally
    planned: Tally
    deleted: Tally
    kept: Tally
    orphans: int
    switched_off: int  # would be deleted, if their account allowed it
    wasted_usd: float
    saved_usd: float
    next_due: list[Group]
    previous_run: datetime | None
    changes: list[Change]
    trend: list[Point]


def overview(run: Run, rows: Sequence[Row], groups: Sequence[Group], tracked: Tracked, past: Past) -> Overview:
    by_status = grouped(rows, lambda row: row.status)
    planned, deleted, kept = ([row.leak for row in by_status.get(one, ())] for one in ("delete", "deleted", "keep"))
    ended = grouped(tracked.ended, lambda leak: leak.ending)
    collected = [*deleted, *ended.get(End.COLLECTED, ())]
    changes = {
        "New": [row.leak for row in rows if row.new],
        "Collected": collected,
        "Gone by itself": ended.get(End.VANISHED, []),
        "Still stuck": [leak for leak in tracked.seen if leak.stuck_runs > 1],
    }
    rare = {
        "In use after all": ended.get(End.RECOVERED, []),
        "No longer scanned": ended.get(End.UNWATCHED, []),
        "Could not be checked": tracked.unseen,
    }
    changes.update({label: leaks for label, leaks in rare.items() if leaks})
    falling_due = [
        (group.verdict.due, number)
        for number, group in enumerate(groups)
        if group.verdict and group.verdict.due and group.verdict.state is not State.DEAD and "report" in group.statuses
    ]
    return Overview(
        found=tally(tracked.seen),
        remaining=tally([leak for leak in tracked.seen if not leak.ended]),
        planned=tally(planned),
        deleted=tally(deleted),
        kept=tally(kept),
        orphans=sum(not leak.infra_id for leak in tracked.seen),
        switched_off=sum(row.entry.guard == "account" for row in rows),
        wasted_usd=math.fsum(row.wasted_usd for row in rows),
        saved_usd=past.saved_monthly_usd + tally(collected).usd,
        next_due=[groups[number] for _, number in sorted(falling_due)],
        previous_run=max(past.last_scan.values(), default=None),
        changes=[Change(label, tally(leaks), leaks) for label, leaks in changes.items()],
        trend=_trend(run, past, tally([*tracked.seen, *tracked.unseen]), tally(deleted)),
    )


def _trend(run: Run, past: Past, found: Tally, deleted: Tally) -> list[Point]:
    """An account that a run did not scan stays at what its last run left, so that a failure is no dip."""
    points = []
    left: dict[str, tuple[int, float]] = {}
    for accounts in grouped(past.runs, lambda account: account.run_id).values():
        totals = {account.scope: account.totals for account in accounts if account.scanned}
        left.update(
            {
                scope: (one.leaks - one.deleted, one.monthly_usd - one.deleted_monthly_usd)
                for scope, one in totals.items()
            }
        )
        gone = sum(one.deleted for one in totals.values())
        gone_usd = sum(one.deleted_monthly_usd for one in totals.values())
        leaks, usd = sum(pair[0] for pair in left.values()), sum(pair[1] for pair in left.values())
        points.append(Point(accounts[0].started, leaks + gone, usd + gone_usd, gone, gone_usd))
    now = Point(run.started, found.resources, found.usd, deleted.resources, deleted.usd)
    return [*points, now][-TREND_RUNS:]
