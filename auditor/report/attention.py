"""What needs a person, each with the next step."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from auditor.cost import QuotaUse
from auditor.model import Action, Decision, Gap, Run, State
from auditor.report.figures import grouped, tally
from auditor.report.groups import Group, Row
from auditor.report.wording import count, money, sentence, share, some

QUOTA_ALARM = 0.8
_MOST_LINKS = 5
_GUARD_STEPS = {
    "account": "To have them collected, give the account its 'id' and 'collect: true' in the config.",
    "report-only-kind": "Delete them by hand, or keep them with a rule.",
    "unlisted-kind": "Clear that gap; the next collection does the rest.",
    "unreadable-tags": "Clear that gap; the next collection does the rest.",
    "out-of-region": "Add that region to the account's 'regions'.",
}


@dataclass(frozen=True, slots=True)
class Task:
    topic: str
    title: str
    detail: str
    step: str
    groups: Sequence[Group] = ()
    places: str = ""


def tasks(run: Run, groups: Sequence[Group], quotas: Sequence[QuotaUse]) -> list[Task]:
    """The dearest of each topic come first, so that a flood of one kind hides no other."""
    blocked = {row.leak.account for group in groups for row in group.stuck if row.outcome}
    leaks = {entry.resource.key: entry for entry in run.plan.entries}
    found = [
        *(
            Task("problem", sentence(problem.text), problem.account and f"In {problem.account}.", problem.remedy)
            for problem in run.problems
            if problem.topic != "delete" or problem.account not in blocked  # else each cluster has its own task
        ),
        *_gaps(run.inventory.gaps),
        *(_overdue(group) for group in groups if group.state == "overdue"),
        *(_blocked(group, leaks) for group in groups if group.stuck),
        *_contested(groups),
        *(_quota(use) for use in quotas if use.used_share >= QUOTA_ALARM),
        *_undecided(groups),
        *_guarded(groups),
        *(Task("warning", sentence(warning), "", "") for warning in run.plan.warnings),
    ]
    return [task for turn in zip_longest(*grouped(found, lambda task: task.topic).values()) for task in turn if task]


def _gaps(gaps: Sequence[Gap]) -> Iterator[Task]:
    for (account, cause, remedy), alike in grouped(gaps, lambda gap: (gap.account, gap.cause, gap.remedy)).items():
        kinds = sorted({gap.kind for gap in alike})
        if "" in kinds:
            yield Task("gap", f"{account} was not scanned", cause, remedy)
            continue
        what = "Tags of {} in {} could not be read" if alike[0].tags_only else "Could not list {} in {}"
        regions = grouped(alike, lambda gap: gap.region)
        places = "; ".join(f"{region}: {', '.join(gap.kind for gap in here)}" for region, here in regions.items())
        if len(alike) == 1:
            yield Task("gap", what.format(kinds[0], f"{account}, {alike[0].region}"), cause, remedy)
        else:
            yield Task("gap", what.format(some(kinds), account), cause, remedy, places=places)


def _cost(usd: float | None) -> str:
    return f", {money(usd)} a month" if usd else ""


def _overdue(group: Group) -> Task:
    assert group.verdict
    step = group.verdict.advice or "If nobody uses it, name it in a dead source; else in an alive source."
    title = f"{group.title} still has {count(group.verdict.machines, 'machine')}{_cost(group.tally.usd)}"
    return Task("overdue", title, sentence(group.verdict.reason), step, [group])


def _blocked(group: Group, leaks: Mapping[str, Decision]) -> Task:
    root = max(group.stuck, key=lambda row: (row.leak.stuck_root, not row.entry.is_part))
    detail, names = f"{root.entry.resource.label}: {root.leak.stuck_on}", some(list(map(_label, root.blockers)))
    holder = next((leaks[key] for key in root.blockers if key in leaks), None)
    if holder and holder.action is Action.KEEP:
        step = f"{names} is kept on purpose ({holder.reason}). Lift that keep, or keep this too."
    elif holder and holder.guard in _GUARD_STEPS:
        detail, step = f"{holder.resource.label}: {holder.reason}", _GUARD_STEPS[holder.guard]
    elif names:
        step = f"Find out who uses {names}. Once that is removed or moved, the next collection does the rest."
    elif root.status == "pending":
        step = "The cloud accepted the delete. If the next run still finds it, look at it in the console."
    else:
        step = "Mend what the cloud's answer names; the next collection tries again."
    runs = f" for {group.stuck_runs} runs" if group.stuck_runs > 1 else ""
    return Task("blocked", f"{group.title}: {count(len(group.stuck), 'resource')} stuck{runs}", detail, step, [group])


def _label(key: str) -> str:
    return " ".join(key.split("/", 3)[2:]) or key


def _contested(groups: Sequence[Group]) -> Iterator[Task]:
    for group in groups:
        rows = [row for row in group.rows if row.entry.attribution.contested and row.entry.action is Action.REPORT]
        if rows:
            rivals = sorted({rival for row in rows for rival in row.entry.attribution.clusters} - {group.title})
            yield Task(
                "contested",
                f"{group.title} shares {count(len(rows), 'resource')} with {some(rivals)}",
                some([row.entry.resource.label for row in rows]),
                "Remove the wrong cluster's marker or backend, or wait until all of these clusters are dead.",
                [group],
            )


def _quota(use: QuotaUse) -> Task:
    title = f"{use.quota.name[:1].upper()}{use.quota.name[1:]} in {use.quota.account}, {use.quota.region}"
    step = "Collect those leaks, or raise the limit." if use.leaked else "Raise the limit before installs fail."
    return Task("quota", f"{title}: {share(use.used, use.quota.limit)} in use", sentence(use.sentence), step)


def _undecided(groups: Sequence[Group]) -> Iterator[Task]:
    verdicts = [
        (group, group.verdict)
        for group in groups
        if group.verdict and group.verdict.state is State.UNKNOWN and "report" in group.statuses
    ]
    # One that has a date needs nobody: it falls due by itself.
    for alike in grouped([pair for pair in verdicts if not pair[1].due], lambda pair: pair[1].basis).values():
        first, verdict = alike[0]
        subject = first.title if len(alike) == 1 else count(len(alike), "cluster")
        detail = sentence(verdict.reason) if len(alike) == 1 else f"{first.title}: {verdict.reason}"
        title = f"{subject} cannot be judged{_cost(sum(group.tally.usd for group, _ in alike))}"
        yield Task("unknown", title, detail, verdict.advice, [group for group, _ in alike[:_MOST_LINKS]])


def _guarded(groups: Sequence[Group]) -> Iterator[Task]:
    """Dead clusters' resources that a guard holds although nothing uses them."""

    named = {key for group in groups for row in group.stuck for key in row.blockers}  # in a "blocked" task

    def held(row: Row) -> bool:
        entry = row.entry
        if entry.resource.key in named and entry.guard not in _GUARD_STEPS:
            return False
        return entry.guard not in ("", "not-selected") and entry.verdict is State.DEAD and row.status == "report"

    pairs = [(group, row) for group in groups for row in group.rows if held(row)]
    for guard, alike in grouped(pairs, lambda pair: pair[1].entry.guard).items():
        entry, total = alike[0][1].entry, tally([row.leak for _, row in alike])
        yield Task(
            "held",
            f"A guard holds {count(total.resources, 'resource')} of dead clusters{_cost(total.usd)}",
            f"{entry.resource.label}: {entry.reason}",
            _GUARD_STEPS.get(guard, "No rule lifts a guard. Change what it names, or delete by hand."),
            list({group.anchor: group for group, _ in alike}.values())[:_MOST_LINKS],
        )
