"""Looks up one resource or cluster: as it stands now, and what the journal says was done to it."""

from dataclasses import dataclass
from pathlib import Path

from auditor.config.loading import Config
from auditor.cost import load_prices
from auditor.evaluate import Evaluation
from auditor.model import Decision, Gap, Verdict
from auditor.pipeline import begin
from auditor.policy.decide import Selection
from auditor.policy.rulings import names_of
from auditor.progress import Progress
from auditor.replay import reevaluate
from auditor.runtime import Runtime
from auditor.store.database import Store, open_store
from auditor.store.journal import Event, find_events


@dataclass(frozen=True)
class Explanation:
    cluster: Verdict | None  # when the name is an infraID; `decisions` are then its resources'
    decisions: tuple[Decision, ...]
    verdicts: tuple[Verdict, ...]  # of every cluster that those mention
    events: tuple[Event, ...]
    gaps: tuple[Gap, ...]
    known: tuple[str, ...]  # the infraIDs, to suggest one


def explain(
    name: str, config: Config, from_inventory: Path | None, runtime: Runtime, progress: Progress
) -> Explanation:
    """Scans, but leaves the history as it is."""
    if from_inventory:
        prices = load_prices(config.settings.prices, config.folder)
        with open_store(config.state) as store:
            return _find(name.strip(), reevaluate(from_inventory, config, store, prices, runtime), store)
    with begin(config, None, None, runtime, progress, reporting=False) as job:
        return _find(name.strip(), job.survey.look(Selection(), remember=False), job.survey.store)


def _find(name: str, evaluation: Evaluation, store: Store) -> Explanation:
    verdicts, wanted = evaluation.judgement.verdicts, name.lower()
    cluster, resources = verdicts.get(wanted), evaluation.graph.resources.values()
    if cluster:
        found = [one for one in resources if wanted in evaluation.ownership.of(one).clusters]
    else:
        found = [one for one in resources if wanted in names_of(one)]
    decisions = tuple(map(evaluation.decisions.of, found))
    mentioned = dict.fromkeys(infra_id for one in decisions for infra_id in one.attribution.clusters)
    return Explanation(
        cluster=cluster,
        decisions=decisions,
        verdicts=tuple(verdicts[infra_id] for infra_id in mentioned),
        events=tuple(event for event in find_events(store.engine, name) if event.event != "intent"),
        gaps=evaluation.graph.inventory.gaps,
        known=tuple(verdicts),
    )
