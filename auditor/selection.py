"""Narrows a plan to some clusters, or to what a saved plan lists."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from auditor.model import Action, Attribution, Plan, Resource
from auditor.policy.decide import Selection
from auditor.saved.plan import SavedPlan
from auditor.values import any_glob


def select_clusters(plan: Plan, globs: Sequence[str], oldest: int | None) -> Selection:
    """Of the clusters that have something to delete and fit `globs`, the `oldest`."""
    born: dict[str, datetime] = {}
    for entry in plan.deletions:
        for claim in entry.attribution.claims:
            moment = entry.resource.created or entry.first_seen
            born[claim.infra_id] = min(moment, born.get(claim.infra_id, moment))
    fitting = [infra_id for infra_id in born if not globs or any_glob(tuple(globs))(infra_id)]
    chosen = set(sorted(fitting, key=lambda infra_id: (born[infra_id], infra_id))[:oldest])

    def excluded(resource: Resource, attribution: Attribution) -> str:
        wanted = attribution.claims and all(claim.infra_id in chosen for claim in attribution.claims)
        return "" if wanted else "--cluster or --oldest leaves it out of this run"

    return Selection(excluded, unmarks=lambda resource, infra_id: infra_id in chosen)


def select_saved(saved: SavedPlan, scopes: Mapping[str, str]) -> Selection:
    """`scopes` are today's, by account name."""
    listed = {saved.place(entry) for entry in saved.entries if entry.action is Action.DELETE}
    unmarks = {(*saved.place(unmark), unmark.infra_id) for unmark in saved.unmarks}

    def excluded(resource: Resource, attribution: Attribution) -> str:
        return "" if (scopes[resource.account], resource.identity) in listed else "the saved plan does not delete it"

    return Selection(excluded, unmarks=lambda one, infra_id: (scopes[one.account], one.identity, infra_id) in unmarks)
