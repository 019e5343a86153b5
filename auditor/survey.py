"""One look at the world: scan, ask the sources, evaluate, and remember. It never writes to a cloud."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime

from auditor.clouds.base import Role
from auditor.config.loading import Config
from auditor.cost import PriceBook
from auditor.evaluate import Evaluation, evaluate
from auditor.graph import kind_of
from auditor.model import Answer, Inventory, Problem
from auditor.policy.decide import Selection
from auditor.runtime import Runtime
from auditor.scan import Scanner
from auditor.sources import ask_sources
from auditor.store.database import Store
from auditor.store.history import load_history, save_history

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    config: Config
    store: Store
    scanner: Scanner
    prices: PriceBook
    runtime: Runtime
    # The run's start, for every look in it: a grace period or a keep never runs out in the middle of one.
    now: datetime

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

    def _evaluate(self, inventory: Inventory, selection: Selection, before_writing: bool) -> Evaluation:
        # After the scan, so that the sources know of any cluster that it met.
        clusters = self.config.settings.clusters
        answers = ask_sources(clusters.alive, clusters.dead, self.runtime)
        history = load_history(self.store.engine, [account.scope for account in inventory.accounts])
        checked = set(selection.leaving)
        while True:
            evaluation = evaluate(inventory, answers, history, self.config, self.prices.monthly, self.now, selection)
            suspect = evaluation.decisions.doomed if before_writing else evaluation.decisions.qualified
            unchecked = [
                resource
                for resource in inventory.resources
                if resource.key in suspect and resource.key not in checked and kind_of(resource).reread
                if before_writing or kind_of(resource).role is Role.MACHINE
            ]
            checked.update(resource.key for resource in unchecked)
            reread = self.scanner.reread(inventory, unchecked) if unchecked else inventory
            if reread is inventory or reread == inventory:
                return evaluation
            inventory = reread

    def _remember(self, evaluation: Evaluation, accounts: Collection[str]) -> None:
        scopes = {evaluation.graph.accounts[name].scope for name in accounts}
        save_history(self.store.engine, evaluation.before, evaluation.judgement.history, scopes)


def source_problems(answers: Collection[Answer]) -> list[Problem]:
    return [
        Problem("source", f"the {one.says} source {one.source} failed: {one.failure}", f"see clusters.{one.says}")
        for one in answers
        if one.failure
    ]
