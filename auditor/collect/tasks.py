"""How far each step has come, and which may start. It lasts across listings, while the steps are planned anew."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from auditor.clouds.errors import CloudError
from auditor.collect.steps import Schedule, Step, Verb
from auditor.model import Outcome, Status

MOST_RETURNS = 2


class Phase(Enum):
    WAITING = auto()
    RUNNING = auto()
    ACCEPTED = auto()  # until a read confirms it
    ENDED = auto()


@dataclass(eq=False)
class Task:
    step: Step
    phase: Phase = Phase.WAITING
    outcome: Outcome | None = None
    error: CloudError | None = None  # the latest refusal
    tries: int = 0
    started: float | None = None  # its first try
    not_before: float = 0.0
    accepted: float | None = None  # the latest time
    withdrawn: bool = False  # the latest listing no longer dooms it
    returns: int = 0

    @property
    def succeeded(self) -> bool:
        return self.outcome is not None and self.outcome.status in (Status.DELETED, Status.UNMARKED)

    @property
    def removes(self) -> bool:
        return self.step.verb in (Verb.DELETE, Verb.AWAIT)


class Board:
    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}
        self.schedule = Schedule({}, {}, {}, {})
        self.barred: dict[str, str] = {}  # steps that a limit or a lock rules out, and why
        self.ready: dict[str, Task] = {}  # waiting, with nothing to wait for
        self._unmet: dict[str, int] = {}
        self._followers: dict[str, list[str]] = {}

    def replan(self, schedule: Schedule, bar: Callable[[Step], str]) -> None:
        self.schedule, self._followers = schedule, defaultdict(list)
        self.barred = {one: reason for one, step in schedule.steps.items() if (reason := bar(step))}
        for one, task in self.tasks.items():
            task.withdrawn = one not in schedule.steps or one in self.barred
        for one, step in schedule.steps.items():
            task = self.tasks.setdefault(one, Task(step))
            if task.succeeded and task.removes and task.returns < MOST_RETURNS:
                task = self.tasks[one] = Task(step, returns=task.returns + 1)
            elif task.succeeded and task.removes and task.outcome:
                task.outcome = Outcome(Status.FAILED, task.outcome.at, "it keeps coming back after it is deleted")
            if task.phase is Phase.WAITING:
                task.step = step
        self.ready = {}
        for one in schedule.steps:
            unmet = [before for before in schedule.after.get(one, ()) if not self.tasks[before].succeeded]
            self._unmet[one] = len(unmet)
            for before in unmet:
                self._followers[before].append(one)
            self.offer(self.tasks[one])

    def may_start(self, task: Task) -> bool:
        one = task.step.id
        return not (task.withdrawn or one in self.barred or one in self.schedule.gated or self._unmet[one])

    def offer(self, task: Task) -> None:
        if task.phase is Phase.WAITING and self.may_start(task):
            self.ready[task.step.id] = task

    def end(self, task: Task, outcome: Outcome) -> None:
        task.phase, task.outcome = Phase.ENDED, outcome
        for follower in self._followers.pop(task.step.id, ()) if task.succeeded else ():
            self._unmet[follower] -= 1
            self.offer(self.tasks[follower])

    def cleared_clusters(self) -> tuple[int, int]:
        """Of the clusters that had machines at the latest listing: how many are rid of them, and how many in all."""
        steps = self.schedule.machines.values()
        return sum(all(self.tasks[one].succeeded for one in machines) for machines in steps), len(steps)

    def causes(self, task: Task) -> Iterator[Task]:
        """The unfinished steps at the root of what it waits for."""
        seen, waiting = {task.step.id}, [task.step.id]
        while waiting:
            one = waiting.pop()
            first = [
                *self.schedule.after.get(one, ()),
                *self.schedule.machines.get(self.schedule.gated.get(one, ""), ()),
            ]
            unmet = [before for before in sorted(first) if not self.tasks[before].succeeded]
            if one != task.step.id and (not unmet or self.tasks[one].tries or one in self.barred):
                yield self.tasks[one]
                continue
            waiting += (before for before in unmet if before not in seen)
            seen.update(unmet)
