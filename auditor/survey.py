"""One look at the world: scan, ask the sources, evaluate, and remember. It never writes to a cloud."""

import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from auditor.clouds.base import Role
from auditor.config.loading import Config
from auditor.cost import PriceBook
from auditor.evaluate import Evaluation, evaluate
from auditor.graph import kind_of
from auditor.model import Answer, Inventory, Problem, Resource
from auditor.policy.decide import Selection
from auditor.runtime import Runtime
from auditor.scan import Scanner
from auditor.sources import ask_sources
from auditor.store.database import Store
from auditor.store.history import load_history, save_history

log = logging.getLogger(__name__)

# Within one run, how long the owning service's word holds for a resource that is listed unchanged.
VOUCHED_FOR = 120.0


@dataclass(frozen=True)
class Survey:
    config: Config
    store: Store
    scanner: Scanner
    prices: PriceBook
    runtime: Runtime
    # The run's start, for every look in it: a grace period or a keep never runs out in the middle of one.
    now: datetime
    _vouched: dict[str, tuple[Resource, float]] = field(default_factory=dict)

    def look(self, selection: Selection, remember: bool = True) -> Evaluation:
        inventory = self.scanner.scan(quotas=remember)
        log.info("Listed %d resources in %d account(s)", len(inventory.resources), len(inventory.accounts))
        evaluation = self._evaluate(inventory, selection, before_writing=False)
        if remember:
            self._remember(evaluation, evaluation.graph.accounts)
        return evaluation

    def narrow(self, evaluation: Evaluation, selection: Selection) -> Evaluation:
        inputs = (evaluation.graph.inventory, evaluation.answers, evaluation.before)
        return evaluate(*inputs, self.config, self.prices.monthly, self.now, selection)

    def look_again(
        self,
        earlier: Inventory,
        accounts: Collection[str],
        selection: Selection,
        correct: Callable[[Inventory], Inventory],
    ) -> Evaluation:
        """Scan `accounts` anew, and ask the owning service about all that is doomed."""
        fresh = correct(self.scanner.scan(accounts))
        inventory = replace(
            earlier,
            resources=(*(one for one in earlier.resources if one.account not in accounts), *fresh.resources),
            gaps=(*(gap for gap in earlier.gaps if gap.account not in accounts), *fresh.gaps),
        )
        evaluation = self._evaluate(inventory, selection, before_writing=True)
        self._remember(evaluation, accounts)
        return evaluation

    def doubt_everything(self) -> None:
        """After a person has seen the plan: they may have gone and protected something."""
        self._vouched.clear()

    def _evaluate(self, inventory: Inventory, selection: Selection, before_writing: bool) -> Evaluation:
        # After the scan, so that the sources know of any cluster that it met.
        clusters = self.config.settings.clusters
        answers = ask_sources(clusters.alive, clusters.dead, self.runtime)
        history = load_history(self.store.engine, [account.scope for account in inventory.accounts])
        checked = set(selection.leaving)
        while True:
            evaluation = evaluate(inventory, answers, history, self.config, self.prices.monthly, self.now, selection)
            due = self._due_for_rereading(evaluation, before_writing)
            unchecked = [resource for resource in due if resource.key not in checked]
            if not unchecked:
                return evaluation
            checked.update(resource.key for resource in unchecked)
            asked, reread = self.runtime.monotonic(), self.scanner.reread(inventory, unchecked)
            keys = {resource.key for resource in unchecked}
            self._vouched.update((one.key, (one, asked)) for one in reread.resources if one.key in keys)
            if reread == inventory:
                return evaluation
            inventory = reread

    def _due_for_rereading(self, evaluation: Evaluation, before_writing: bool) -> Iterator[Resource]:
        """An audit asks only about machines, which are few, and whose protection holds a whole cluster."""
        decisions, recent = evaluation.decisions, self.runtime.monotonic() - VOUCHED_FOR
        for key, resource in evaluation.graph.resources.items():
            if key in (decisions.doomed if before_writing else decisions.qualified) and kind_of(resource).reread:
                vouched, when = self._vouched.get(key, (None, recent))
                if (before_writing or kind_of(resource).role is Role.MACHINE) and (
                    vouched != resource or when < recent
                ):
                    yield resource

    def _remember(self, evaluation: Evaluation, accounts: Collection[str]) -> None:
        scopes = {evaluation.graph.accounts[name].scope for name in accounts}
        save_history(self.store.engine, evaluation.before, evaluation.judgement.history, scopes)


def source_problems(answers: Collection[Answer]) -> list[Problem]:
    return [
        Problem("source", f"the {one.says} source {one.source} failed: {one.failure}", f"see clusters.{one.says}")
        for one in answers
        if one.failure
    ]
