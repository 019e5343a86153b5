"""The pure middle of a run: correlate, judge, decide. An audit, a replay and a collection all go through it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from auditor.config.loading import Config
from auditor.correlate import Ownership, correlate, weaken_cluster_names
from auditor.graph import Graph
from auditor.liveness import Judgement, judge
from auditor.model import Answer, History, Inventory, Plan
from auditor.policy.decide import Decisions, Price, Selection


@dataclass(frozen=True)
class Evaluation:
    graph: Graph
    answers: Sequence[Answer]
    before: History
    ownership: Ownership
    judgement: Judgement
    decisions: Decisions

    @cached_property
    def plan(self) -> Plan:
        return self.decisions.plan()


def evaluate(
    inventory: Inventory,
    answers: Sequence[Answer],
    history: History,
    config: Config,
    price: Price,
    now: datetime,
    selection: Selection,
) -> Evaluation:
    graph = Graph(inventory)
    ownership = correlate(graph, answers, history)
    judgement = judge(graph, ownership, answers, history, config.settings.clusters, now)
    ownership = weaken_cluster_names(ownership, judgement.verdicts)
    decisions = Decisions(graph, ownership, judgement, config.rules, price, now, selection)
    return Evaluation(graph, answers, history, ownership, judgement, decisions)
