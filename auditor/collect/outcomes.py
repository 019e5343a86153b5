"""Says what came of each planned entry, with the blocker's name where there was one."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from auditor.clouds.errors import InUse, OutOfTime, WriteRefused
from auditor.collect.events import describe
from auditor.collect.executor import still_there
from auditor.collect.tasks import Board, Task
from auditor.graph import Graph
from auditor.model import LinkType, Outcome, Problem, Status

UNFINISHED = (Status.FAILED, Status.PENDING, Status.BLOCKED)
_NAMED = 3


def outcome_of(task: Task, board: Board, graph: Graph, why_over: str, now: datetime) -> Outcome:
    if task.outcome:
        return _with_blockers(task.outcome, task, graph)
    if reason := board.barred.get(task.step.id):
        return Outcome(Status.SKIPPED, now, reason)
    if task.accepted is not None:
        return Outcome(Status.PENDING, now, still_there(task))
    if isinstance(task.error, OutOfTime | WriteRefused):
        return Outcome(Status.PENDING, now, f"{why_over or task.error} while it was under way; the next run goes on")
    if task.error:
        return _with_blockers(Outcome(Status.FAILED, now, str(task.error)), task, graph)
    causes = [cause for cause in board.causes(task) if cause.tries or cause.step.id in board.barred]
    if not causes:
        return Outcome(Status.SKIPPED, now, f"{why_over or 'the run ended'} before its turn")
    names = [cause.step.resource.label if cause.removes else f"the step to {describe(cause.step)}" for cause in causes]
    failed = next((f" ({cause.error})" for cause in causes if cause.error and not cause.removes), "")
    detail = f"it has to wait for {', '.join(names[:_NAMED])}{failed}"
    return Outcome(Status.BLOCKED, now, detail, tuple(cause.step.resource.key for cause in causes[:_NAMED]))


def _with_blockers(outcome: Outcome, task: Task, graph: Graph) -> Outcome:
    """A cloud does not always say what holds a resource; the latest listing may."""
    if task.succeeded or not isinstance(task.error, InUse):
        return outcome
    resource, named = task.step.resource, set(task.error.blockers)
    found = [one for one in graph.resources.values() if named.intersection((one.id, *one.aliases))] if named else []
    if not named:
        parts = {part.key for part in graph.sources(resource, LinkType.PART_OF)}
        found = list(
            {one.source.key: one.source for one in graph.incoming(resource) if one.source.key not in parts}.values()
        )
    names = [one.label for one in found[:_NAMED]] or sorted(named)[:_NAMED]
    detail = f"{outcome.detail}; held by {', '.join(names)}" if names else outcome.detail
    return replace(outcome, detail=detail, blockers=tuple(one.key for one in found[:_NAMED]))


def unfinished_problems(outcomes: Mapping[str, Outcome]) -> list[Problem]:
    counts = Counter((key.split("/")[0], one.status) for key, one in outcomes.items() if one.status in UNFINISHED)
    problems = []
    for account in sorted({account for account, _ in counts}):
        tally = ", ".join(f"{counts[account, status]} {status}" for status in UNFINISHED if counts[account, status])
        remedy = "the report names each blocker; the next run tries again"
        problems.append(Problem("delete", f"{account} still has planned deletions: {tally}", remedy, account))
    return problems
