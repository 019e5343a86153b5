"""A collection from start to end: lock, look again, end the machines, look again, delete the rest, look again."""

import logging
from collections.abc import Callable
from dataclasses import replace

from sqlalchemy.exc import SQLAlchemyError

from auditor.collect.departures import Departures
from auditor.collect.executor import Executor
from auditor.collect.outcomes import outcome_of, unfinished_problems
from auditor.collect.scope import Scope
from auditor.collect.steps import schedule_steps, step_id
from auditor.collect.writer import Writer
from auditor.errors import StoreError
from auditor.evaluate import Evaluation
from auditor.model import Action, Decision, Outcome, Problem, Run, State, Status
from auditor.policy.decide import Selection
from auditor.progress import Progress
from auditor.runtime import Deadline
from auditor.store.database import store_error
from auditor.store.history import mark_collecting
from auditor.store.journal import Journal
from auditor.store.locks import account_locks
from auditor.survey import Survey, source_problems

log = logging.getLogger(__name__)

MOST_PASSES = 6
LOOK_AT_LEAST_EVERY = 300.0
WAIT_FOR_OTHER_CLUSTERS = 30.0


class Collector:
    def __init__(
        self,
        survey: Survey,
        first: Evaluation,
        run: Run,
        publish: Callable[[Run], None],
        deadline: Deadline,
        progress: Progress,
    ) -> None:
        """`run` is on disk already; `publish` puts a later state of it there."""
        self._survey, self._latest, self._run, self._publish = survey, first, run, publish
        self._runtime, self._deadline, self._progress = survey.runtime, deadline, progress
        self._scope = Scope(run, survey.config.settings.limits, takes_newcomers=run.command != "apply")
        self._locks, self._locked = account_locks(survey.store), set[str]()
        writer, journal = Writer(survey.scanner.connections, survey.runtime), Journal(run.out, survey.store)
        self._executor = Executor(run.id, writer, journal, self._locks, survey.runtime, deadline)
        self._board = self._executor.board
        self._entries = {entry.resource.key: entry for entry in run.plan.entries}
        self._problems: list[Problem] = []
        self._looked_at = 0.0
        self._cut_short = ""

    def collect(self) -> Run:
        try:
            try:
                self._take_locks()
                if self._locked:
                    self._work()
            finally:
                self._executor.close()
        except (StoreError, SQLAlchemyError) as error:
            cause = store_error(self._survey.store.name, error) if isinstance(error, SQLAlchemyError) else error
            self._cut_short = "collecting had to stop"
            self._problems.append(Problem("store", f"collecting stopped: {cause}", "mend that, and run again"))
        finally:
            self._locks.release()
        return self._result()

    def _take_locks(self) -> None:
        for name in self._scope.open_accounts():
            if self._locks.acquire(self._latest.graph.accounts[name].scope):
                self._locked.add(name)
            else:
                self._scope.close(Problem("lock", f"another collector is at work in {name}", "let it finish", name))
        self._locked &= set(self._scope.open_accounts())

    def _work(self) -> None:
        for _ in range(MOST_PASSES):
            if not self._look_again() or self._executor.idle:
                return
            self._turn_until_idle()
        if self._look_again() and not self._executor.idle:
            self._cut_short = f"{MOST_PASSES} passes were used up"
            self._problems.append(Problem("delete", "new resources keep appearing", "find what creates them"))

    def _turn_until_idle(self) -> None:
        patience = min(WAIT_FOR_OTHER_CLUSTERS, self._deadline.remaining / 10)
        cleared_at = None
        while not self._executor.idle and self._deadline.remaining:
            self._executor.turn()
            self._progress.update("Deleting", self._executor.removed, len(self._scope.admitted))
            now, (cleared, clusters) = self._runtime.monotonic(), self._board.cleared_clusters()
            if cleared and cleared_at is None:
                cleared_at = now
            # One listing serves all clusters, but a machine that will not end does not hold up the others.
            released = cleared_at is not None and (cleared == clusters or now - cleared_at >= patience)
            if not self._executor.idle and (released or now - self._looked_at >= LOOK_AT_LEAST_EVERY):
                cleared_at = None
                self._look_again()

    def _look_again(self) -> bool:
        """Returns whether there was time to."""
        graph, departures = self._latest.graph, Departures(self._board.tasks.values())
        selection = Selection(self._scope.excluded, departures.leaving(graph, self._scope.admitted))
        # Everything else waits for the machines, so one listing's word that they left by themselves is not enough.
        for last in (False, True):
            if not self._deadline.remaining:
                break
            evaluation = self._survey.look_again(graph.inventory, self._watched(), selection, departures.correct)
            if self._deadline.remaining and (last or not departures.machine_vanished(self._latest, evaluation.graph)):
                self._adopt(evaluation)
                return True
        self._cut_short = self._deadline.cause
        return False

    def _adopt(self, evaluation: Evaluation) -> None:
        self._latest, self._looked_at = evaluation, self._runtime.monotonic()
        self._problems += source_problems(evaluation.answers)
        known = len(self._scope.admitted)
        self._scope.admit(evaluation.plan)
        self._board.replan(schedule_steps(evaluation), lambda step: self._scope.bar(step, self._locked))
        seen = {step_id(entry.resource) for entry in self._entries.values()}
        for entry in evaluation.plan.entries:
            if entry.infra_id in self._scope.clusters and step_id(entry.resource) not in seen:
                self._entries[entry.resource.key] = entry
            elif entry.action is Action.DELETE:
                self._entries[entry.resource.key] = self._scope.admitted[step_id(entry.resource)]
        if len(self._scope.admitted) > known:
            log.info("%d newcomer(s) join the plan", len(self._scope.admitted) - known)
            self._publish(replace(self._run, plan=replace(self._run.plan, entries=tuple(self._entries.values()))))
        steps = (step for one, step in self._board.schedule.steps.items() if one not in self._board.barred)
        clusters = {infra_id for step in steps for entry in step.entries for infra_id in entry.attribution.owners}
        mark_collecting(self._survey.store.engine, clusters, list(self._run.plan.scopes.values()), self._survey.now)

    def _watched(self) -> set[str]:
        """The accounts that are written to, and any other in which their clusters could show life."""
        clusters = self._scope.clusters | {unmark.infra_id for unmark in self._scope.unmarks.values()}
        homes = {name for one in self._run.plan.verdicts if one.infra_id in clusters for name in one.accounts}
        accounts = self._latest.graph.accounts
        groups = {accounts[name].group for name in homes | self._locked} - {""}
        return homes | self._locked | {name for name, account in accounts.items() if account.group in groups}

    def _result(self) -> Run:
        outcomes: dict[str, Outcome] = {}
        for key, entry in self._entries.items():
            if entry.action is Action.DELETE:
                self._entries[key], outcomes[key] = self._fate(entry)
        for key in self._scope.unmarks:
            task, now = self._board.tasks.get(key), self._runtime.now()
            skipped = Outcome(Status.SKIPPED, now, "its cluster is not all gone, or it no longer qualifies")
            tried = task and task.tries and outcome_of(task, self._board, self._latest.graph, self._cut_short, now)
            outcomes[key] = tried or skipped
        problems = [*self._run.problems, *self._scope.problems, *self._problems, *unfinished_problems(outcomes)]
        undone = any(outcome.status not in (Status.DELETED, Status.UNMARKED) for outcome in outcomes.values())
        if undone and self._locked and not self._deadline.remaining:
            remedy = "the next run goes on" if self._runtime.stopping else "the next run goes on; see limits.deadline"
            problems.append(Problem("deadline", f"{self._deadline.cause} with work left", remedy))
        fresh = self._latest.judgement.verdicts
        verdicts = [fresh.get(one.infra_id, one) if one.state is State.DEAD else one for one in self._run.plan.verdicts]
        verdicts = [
            old if new.state is old.state else new for old, new in zip(self._run.plan.verdicts, verdicts, strict=True)
        ]
        inventory = self._run.inventory
        return replace(
            self._run,
            inventory=replace(
                inventory, gaps=tuple(dict.fromkeys([*inventory.gaps, *self._latest.graph.inventory.gaps]))
            ),
            plan=replace(self._run.plan, entries=tuple(self._entries.values()), verdicts=tuple(verdicts)),
            outcomes=outcomes,
            problems=tuple(dict.fromkeys(problems)),
        )

    def _fate(self, entry: Decision) -> tuple[Decision, Outcome]:
        resource, graph, now = entry.resource, self._latest.graph, self._runtime.now()
        task, current = self._board.tasks.get(step_id(resource)), graph.resources.get(resource.key)
        present = current is not None and current.identity == resource.identity
        standing = task and (task.outcome or task.accepted is not None or not task.withdrawn)
        if task and (task.succeeded or (present and standing)):
            return entry, outcome_of(task, self._board, graph, self._cut_short, now)
        if reason := self._scope.why_barred(entry):
            return entry, Outcome(Status.SKIPPED, now, reason)
        if not present and resource.kind in graph.hidden_kinds(resource.account):
            return entry, Outcome(Status.SKIPPED, now, "it could not be listed again")
        if current is None or not present:
            return entry, Outcome(Status.DELETED, now, "" if task and task.tries else "it was gone before its turn")
        decision = self._latest.decisions.of(current)
        if decision.action is Action.DELETE:
            return entry, Outcome(Status.SKIPPED, now, f"{self._cut_short or 'the run ended'} before its turn")
        decision = replace(decision, infra_id=decision.infra_id or entry.infra_id)
        return decision, Outcome(Status.SKIPPED, now, f"it no longer qualifies: {decision.reason}", decision.blockers)
