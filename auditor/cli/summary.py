"""The closing summary of a run, for a person and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from auditor.cli.output import columns, count
from auditor.model import Action, Decision, Run, State, Status, Verdict

SHOWN = 8
_STUCK = (Status.FAILED, Status.PENDING)


def summary_lines(run: Run) -> list[str]:
    lines = [*_found(run), *_outcome(run), *_needs_a_person(run)]
    lines += [f"Note: {note}" for note in run.notes] + [f"Warning: {warning}" for warning in run.plan.warnings]
    return [*lines, f"Report: {run.out / 'report.html'}"]


def summary_json(run: Run) -> dict[str, Any]:
    entries = run.plan.entries
    return {
        "run": run.id,
        "command": run.command,
        "out": str(run.out),
        "complete": run.complete,
        "resources": len(run.inventory.resources),
        "leaks": len(entries),
        "monthly_usd": round(sum(entry.monthly_usd or 0 for entry in entries), 2),
        "unpriced": sum(entry.monthly_usd is None for entry in entries),
        "actions": {action: sum(entry.action is action for entry in entries) for action in Action},
        "outcomes": Counter(outcome.status for outcome in run.outcomes.values()),
        "clusters": run.plan.verdicts,
        "gaps": run.inventory.gaps,
        "problems": run.problems,
        "notes": [*run.notes, *run.inventory.notes],
        "warnings": run.plan.warnings,
    }


def cost(entries: Sequence[Decision]) -> str:
    unpriced = sum(entry.monthly_usd is None for entry in entries)
    total = sum(entry.monthly_usd or 0 for entry in entries)
    if unpriced and not total:
        return f"{unpriced:,} unpriced"
    return f"${total:,.2f} a month" + (f", {unpriced:,} unpriced" if unpriced else "")


def cluster_table(run: Run, entries: Sequence[Decision], most: int = SHOWN) -> list[str]:
    """The dearest first."""
    groups: dict[str, list[Decision]] = defaultdict(list)
    for entry in entries:
        groups[entry.infra_id].append(entry)
    states = {one.infra_id: "overdue" if one.overdue else str(one.state) for one in run.plan.verdicts}
    ranked = sorted(groups.items(), key=lambda item: -sum(entry.monthly_usd or 0 for entry in item[1]))
    rows = [(one or "(no cluster)", states.get(one, ""), count(len(of), "resource"), cost(of)) for one, of in ranked]
    return _first(columns(rows, "  "), most)


def _first(lines: Sequence[str], most: int = SHOWN) -> list[str]:
    return [*lines[:most], *[f"  and {len(lines) - most:,} more"] * (len(lines) > most)]


def _found(run: Run) -> Iterator[str]:
    inventory, entries = run.inventory, run.plan.entries
    alive = sum(not verdict.leaking for verdict in run.plan.verdicts)
    scanned = sum(not account.refused for account in inventory.accounts)
    seen = f"{count(len(inventory.resources), 'resource')} in {count(scanned, 'account')}"
    yield f"Saw {seen}, with {count(alive, 'live cluster')}."
    if entries:
        yield f"Found {count(len(entries), 'leak')}: {cost(entries)}."
        yield from cluster_table(run, entries)
    else:
        yield "Found no leaks." if run.complete else "Found no leaks in what could be seen."


def _outcome(run: Run) -> Iterator[str]:
    deletions = run.plan.deletions
    if run.outcomes:
        others = Counter(one.status for one in run.outcomes.values() if one.status is not Status.DELETED)
        rest = "".join(f"; {number:,} {status}" for status, number in others.items())
        yield f"Deleted {count(len(run.deleted), 'resource')}{f' ({cost(run.deleted)})' * bool(run.deleted)}{rest}."
    elif deletions:
        yield f"`leak-auditor collect` would delete {count(len(deletions), 'resource')} ({cost(deletions)})."
    if staying := [entry for entry in run.plan.entries if entry.action is not Action.DELETE]:
        verdicts = {verdict.infra_id: verdict for verdict in run.plan.verdicts}
        reasons = Counter(_why_it_stays(entry, verdicts.get(entry.infra_id)) for entry in staying)
        yield f"Not deletable ({len(staying):,}):" if deletions else "Nothing is deletable:"
        yield from _first(columns(((f"{number:,}", why) for why, number in reasons.most_common()), "  "))


def _why_it_stays(entry: Decision, verdict: Verdict | None) -> str:
    if entry.action is Action.KEEP:
        return f"kept by '{entry.rule}'"
    if entry.guard in ("account", "not-selected"):
        return f"would be deleted, but {entry.reason}"
    if verdict and verdict.state is not State.DEAD:
        return f"of {'overdue' if verdict.overdue else verdict.state} clusters: {verdict.advice or verdict.reason}"
    if entry.attribution.contested and entry.verdict is not State.DEAD:
        return "contested by a cluster that is not dead"
    if entry.guard:
        return f"held by the guard '{entry.guard}': `leak-auditor explain ID` says how"
    if entry.rule:
        return f"only reported, by '{entry.rule}'"
    if not entry.infra_id:
        return "of no cluster: add the 'orphans' pack, or a rule of your own, to 'rules'"
    return f"on {entry.attribution.evidence} evidence, which nothing in 'rules' deletes on"


def _needs_a_person(run: Run) -> Iterator[str]:
    gaps = [
        f"  {gap.account}, {gap.region}, {gap.kind or 'all kinds'}: {gap.cause}\n    -> {gap.remedy}"
        for gap in run.inventory.gaps
    ]
    problems = [f"  {one.text}" + f"\n    -> {one.remedy}" * bool(one.remedy) for one in run.problems]
    stuck = [f"  {key}: {one.status}: {one.detail}" for key, one in run.outcomes.items() if one.status in _STUCK]
    if not run.complete:
        yield "Incomplete:"
        yield from (*_first(problems), *_first(gaps), *_first(stuck))
