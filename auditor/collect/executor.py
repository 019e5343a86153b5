"""Runs the steps that are ready, in parallel, retries what is in use, and confirms each deletion by a read."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any

from auditor.clouds.base import Role
from auditor.clouds.errors import CloudError, Denied, InUse, OutOfTime, Throttled, Unavailable, WriteRefused
from auditor.collect.events import describe, event_of
from auditor.collect.steps import Verb
from auditor.collect.tasks import Board, Phase, Task
from auditor.collect.writer import Sightings, Writer
from auditor.errors import StoreError
from auditor.graph import kind_of
from auditor.model import Outcome, Status
from auditor.runtime import Deadline, Runtime
from auditor.store.journal import Event, Journal
from auditor.store.locks import Locks

log = logging.getLogger(__name__)

WORKERS = 64
LANE_WIDTH = 4  # calls in flight for one kind in one region, so that a slow rate limit holds up no other kind
MACHINE_PATIENCE = 600.0
PATIENCE = 1200.0
ASK_AGAIN_AFTER = 120.0
FIRST_POLL, SLOWEST_POLL = 0.25, 5.0
FIRST_RETRY, SLOWEST_RETRY = 1.0, 20.0
_TICK = 1.0

Lane = tuple[str, str, str]


@dataclass
class _Watch:
    """The accepted deletions that one read can confirm."""

    tasks: list[Task] = field(default_factory=list)
    due: float = 0.0
    interval: float = FIRST_POLL
    reading: bool = False


class Executor:
    def __init__(
        self, run: str, writer: Writer, journal: Journal, locks: Locks, runtime: Runtime, deadline: Deadline
    ) -> None:
        self.board = Board()
        self.removed = 0
        self._run, self._writer, self._journal, self._locks = run, writer, journal, locks
        self._runtime, self._deadline = runtime, deadline
        self._pool = runtime.pool(WORKERS)
        self._flying: dict[futures.Future[Any], Callable[[Any], None]] = {}
        self._busy: Counter[Lane] = Counter()
        self._watches: dict[Lane, _Watch] = defaultdict(_Watch)
        self._unrecorded: list[Event] = []
        self._closing = False

    @property
    def idle(self) -> bool:
        return not (self._flying or self.board.ready or any(watch.tasks for watch in self._watches.values()))

    def turn(self) -> None:
        """Start what can be started, then wait a little for something to finish."""
        now = self._runtime.monotonic()
        wake = min(self._start_ready(now), self._start_reads(now), now + min(_TICK, self._deadline.remaining))
        self._runtime.wait(list(self._flying), max(0.001, wake - self._runtime.monotonic()))
        self._harvest()

    def close(self) -> None:
        """Let the calls in flight finish; none of them starts another write."""
        self._closing = True
        self._pool.shutdown()
        self._harvest()

    def _harvest(self) -> None:
        failures = []
        for future in [future for future in self._flying if future.done()]:
            handle = self._flying.pop(future)
            try:
                handle(future.result())
            except StoreError as error:
                failures.append(error)
        events, self._unrecorded = self._unrecorded, []
        self._journal.record(events)
        if failures:
            raise failures[0]

    def _start_ready(self, now: float) -> float:
        """Returns when the next retry is due."""
        starting, due = [], float("inf")
        for task in self.board.ready.values():
            if task.not_before > now:
                due = min(due, task.not_before)
            elif task.step.verb is Verb.AWAIT:
                starting.append(task)
            elif self._busy[_lane(task)] < LANE_WIDTH:
                self._busy[_lane(task)] += 1
                starting.append(task)
        if starting and not self._locks.intact():
            raise StoreError("the account's lock was lost, so another collector may be at work")
        self._journal.record([self._event(task, "intent") for task in starting if not task.tries])
        for task in starting:
            del self.board.ready[task.step.id]
            task.phase, task.tries = Phase.RUNNING, task.tries + 1
            task.started = now if task.started is None else task.started
            if task.step.verb is Verb.AWAIT:
                self._accept(task)
            else:
                self._send(task)
        return due

    def _send(self, task: Task) -> None:
        noted: set[str] = set()

        def before_write(operation: str) -> None:
            if task.withdrawn or self._closing:
                raise WriteRefused("it was withdrawn while under way")
            if operation not in noted:
                noted.add(operation)
                self._journal.note([self._event(task, "call", operation)])

        future = self._pool.submit(self._writer.perform, task.step, before_write)
        self._flying[future] = lambda error: self._answered(task, error)

    def _answered(self, task: Task, error: CloudError | None) -> None:
        self._busy[_lane(task)] -= 1
        task.error = error
        if error is None and not task.removes:
            self._end(task, Status.UNMARKED if task.step.unmark else Status.DELETED)
        elif error is None or task.accepted is not None:  # some clouds refuse to be asked twice
            self._accept(task)
        else:
            self._refused(task, error)

    def _refused(self, task: Task, error: CloudError) -> None:
        task.error, task.accepted = error, None
        interrupted = isinstance(error, OutOfTime) or task.withdrawn or self._closing
        if interrupted or (isinstance(error, InUse | Throttled | Unavailable) and not self._out_of_patience(task)):
            task.phase = Phase.WAITING
            task.not_before = self._runtime.monotonic() + min(SLOWEST_RETRY, FIRST_RETRY * 1.5 ** (task.tries - 1))
            self.board.offer(task)
        else:
            self._end(task, Status.FAILED, str(error))

    def _accept(self, task: Task) -> None:
        now = self._runtime.monotonic()
        task.phase, task.accepted = Phase.ACCEPTED, now
        kind, resource = kind_of(task.step.resource), task.step.resource
        watch = self._watches[resource.account, resource.region if kind.regional or kind.remaining else "", kind.name]
        watch.due = min(watch.due, now + FIRST_POLL) if watch.tasks else now + FIRST_POLL
        watch.interval = FIRST_POLL
        watch.tasks.append(task)

    def _start_reads(self, now: float) -> float:
        """Returns when the next read is due."""
        for watch in self._watches.values():
            if watch.tasks and not watch.reading and watch.due <= now:
                self._read(watch)
        return min((one.due for one in self._watches.values() if one.tasks and not one.reading), default=float("inf"))

    def _read(self, watch: _Watch) -> None:
        asked, watch.tasks, watch.reading = watch.tasks, [], True

        def answered(sightings: Sightings) -> None:
            watch.reading, watch.interval = False, min(SLOWEST_POLL, watch.interval * 1.5)
            watch.due = self._runtime.monotonic() + watch.interval
            watch.tasks += [task for task, seen in zip(asked, sightings, strict=True) if self._sighted(task, seen)]

        self._flying[self._pool.submit(self._writer.look_for, [task.step.resource for task in asked])] = answered

    def _sighted(self, task: Task, sighting: bool | CloudError) -> bool:
        """Returns whether to go on watching."""
        if sighting is False:
            self._end(task, Status.DELETED)
        elif isinstance(sighting, Denied):
            self._end(task, Status.PENDING, f"its deletion cannot be confirmed: {sighting}")
        elif isinstance(sighting, CloudError) and not isinstance(sighting, Throttled | Unavailable | OutOfTime):
            self._refused(task, sighting)
        elif self._out_of_patience(task):
            self._end(task, Status.PENDING, still_there(task))
        elif self._worth_asking_again(task):
            task.phase = Phase.WAITING
            self.board.offer(task)
        return task.phase is Phase.ACCEPTED

    def _worth_asking_again(self, task: Task) -> bool:
        """A deletion can be accepted and then fail without a word."""
        silent = task.accepted is not None and self._runtime.monotonic() - task.accepted > ASK_AGAIN_AFTER
        return silent and task.step.verb is Verb.DELETE and self.board.may_start(task)

    def _out_of_patience(self, task: Task) -> bool:
        patience = MACHINE_PATIENCE if kind_of(task.step.resource).role is Role.MACHINE else PATIENCE
        return task.started is not None and self._runtime.monotonic() - task.started > patience

    def _end(self, task: Task, status: Status, detail: str = "") -> None:
        self.board.end(task, Outcome(status, self._runtime.now(), detail))
        self.removed += task.removes and task.succeeded
        self._unrecorded.append(self._event(task, "detached" if task.step.link and task.succeeded else status, detail))
        if task.succeeded:
            log.info("%s: done: %s", task.step.resource.account, describe(task.step))
        else:
            log.warning("%s: could not %s: %s", task.step.resource.account, describe(task.step), detail)

    def _event(self, task: Task, event: str, detail: str = "") -> Event:
        return event_of(task.step, self._run, self._runtime.now(), event, detail)


def still_there(task: Task) -> str:
    what = "the provider has not removed it yet" if task.step.verb is Verb.AWAIT else "its deletion was accepted"
    return f"{what}, and no read has shown it gone{f' ({task.error})' if task.error else ''}"


def _lane(task: Task) -> Lane:
    resource = task.step.resource
    return resource.account, resource.region, resource.kind
