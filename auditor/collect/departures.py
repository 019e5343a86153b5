"""What this run has deleted or is deleting. Listings lag behind that, and must not be read as if it had stayed."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from auditor.clouds.base import Role
from auditor.collect.steps import step_id
from auditor.collect.tasks import Task
from auditor.evaluate import Evaluation
from auditor.graph import Graph, kind_of
from auditor.model import Inventory, Link, LinkType, Resource


class Departures:
    def __init__(self, tasks: Iterable[Task]) -> None:
        removals = [task for task in tasks if task.removes]
        self._going = [task.step.resource for task in removals if task.accepted is not None and not task.outcome]
        self._gone = [task.step.resource for task in removals if task.succeeded]

    def leaving(self, graph: Graph, planned: Collection[str]) -> set[str]:
        """The keys of what is on its way out, of its parts, and of the parts of what has gone."""
        parts = (part for one in [*self._going, *self._gone] for part in graph.sources(one, LinkType.PART_OF))
        return {resource.key for resource in [*self._going, *parts] if step_id(resource) in planned}

    def machine_vanished(self, before: Evaluation, now: Graph) -> bool:
        """Whether a doomed machine that this run has not deleted is no longer listed."""
        ours = {resource.key for resource in [*self._going, *self._gone]}
        unlisted = before.decisions.doomed - ours - now.resources.keys()
        return any(kind_of(before.graph.resources[key]).role is Role.MACHINE for key in unlisted)

    def correct(self, inventory: Inventory) -> Inventory:
        """Without what a read has confirmed gone, and without mentions of it as a user."""
        ghosts = {step_id(one) for one in self._gone if one.uid or one.created}
        listed = [resource for resource in inventory.resources if step_id(resource) not in ghosts]
        keys = {resource.key for resource in listed}
        absent = (one for one in [*self._gone, *self._going] if one.key not in keys)
        names = {(one.account, one.kind, name) for one in absent for name in (one.id, *one.aliases)}

        def stands(teller: Resource, link: Link) -> bool:
            return not (link.reverse and (teller.account, link.kind, link.target) in names)

        def unlinked(one: Resource) -> Resource:
            links = tuple(link for link in one.links if stands(one, link))
            return one if len(links) == len(one.links) else replace(one, links=links)

        return replace(inventory, resources=tuple(map(unlinked, listed)))
