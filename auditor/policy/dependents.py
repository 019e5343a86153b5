"""The guards that follow links: what has to stay because something else does."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator

from auditor.clouds.base import Role
from auditor.correlate.spread import backends
from auditor.graph import Edge, kind_of
from auditor.model import Evidence, Flag, LinkType, Resource
from auditor.policy.guards import account_hold, change_hold
from auditor.policy.scene import Hold, Scene

Held = Iterator[tuple[Resource, str]]

_HOLDING = {
    LinkType.INSIDE: "contains",
    LinkType.USES: "is used by",
    LinkType.ATTACHED: "is relied on by",
    LinkType.PART_OF: "has the part",
}


class Dependents:
    """Shrinks `doomed` until nothing in it is needed by a resource that stays, and notes why in `holds`."""

    def __init__(self, scene: Scene, doomed: set[str], holds: dict[str, Hold], leaving: Collection[str]) -> None:
        self.scene, self._doomed, self._holds, self._leaving = scene, doomed, holds, leaving
        self.members: dict[str, list[Resource]] = defaultdict(list)
        for resource in (one for key, one in scene.graph.resources.items() if key in doomed):
            for infra_id in scene.ownership.of(resource).clusters:
                self.members[infra_id].append(resource)

    def settle(self, staying: Iterable[Resource]) -> None:
        waiting = deque(staying)
        while waiting:
            stayer = waiting.popleft()
            for name, guard in GUARDS.items():
                for resource, reason in guard(self, stayer):
                    if self.hold(resource, Hold(reason, stayer, name)):
                        waiting.append(resource)

    def hold(self, resource: Resource, hold: Hold) -> bool:
        if resource.key not in self._doomed or resource.key in self._leaving:
            return False
        self._doomed.remove(resource.key)
        self._holds[resource.key] = hold
        return True

    def doomed_edges(self, stayer: Resource, edges: Iterable[Edge]) -> Iterator[Edge]:
        return (edge for edge in edges if edge.other(stayer).key in self._doomed)


def surviving_machine(dependents: Dependents, stayer: Resource) -> Held:
    if kind_of(stayer).role is Role.MACHINE:
        for infra_id in dependents.scene.ownership.marked_for(stayer):
            for member in dependents.members.pop(infra_id, ()):
                yield member, f"{stayer.label} of {infra_id} stays, and its operators would recreate what is deleted"


def needed(dependents: Dependents, stayer: Resource) -> Held:
    for edge in dependents.doomed_edges(stayer, dependents.scene.graph.outgoing(stayer)):
        if edge.holds_target:
            yield edge.target, f"it {_HOLDING[edge.link.type]} {stayer.label}, which stays"


def parent_stays(dependents: Dependents, stayer: Resource) -> Held:
    for part in dependents.scene.graph.sources(stayer, LinkType.PART_OF):
        yield part, f"it is part of {stayer.label}, which stays"


def network_stays(dependents: Dependents, stayer: Resource) -> Held:
    scene = dependents.scene
    if kind_of(stayer).role is Role.NETWORK and scene.ownership.of(stayer).owners:
        for edge in dependents.doomed_edges(stayer, scene.graph.incoming(stayer)):
            if edge.link.type is LinkType.INSIDE and scene.ownership.of(edge.source).evidence is Evidence.NETWORK:
                yield edge.source, f"only its place in {stayer.label} ties it to the cluster, and that stays"


def backend_kept(dependents: Dependents, stayer: Resource) -> Held:
    scene = dependents.scene
    for edge in dependents.doomed_edges(stayer, scene.graph.incoming(stayer)):
        by_reference = scene.ownership.of(edge.source).evidence is Evidence.REFERENCE
        wanted = by_reference and (scene.is_kept(stayer) or Flag.PROTECTED in stayer.flags)
        if wanted and stayer in backends(scene.graph, edge.source):
            yield edge.source, f"it leads to {stayer.label}, which someone keeps"


def attached(dependents: Dependents, stayer: Resource) -> Held:
    scene = dependents.scene
    for edge in dependents.doomed_edges(stayer, scene.graph.edges(stayer)):
        if edge.link.type is not LinkType.ATTACHED:
            continue
        written_to = edge.link.undo and edge.teller is stayer
        unwritable = written_to and (scene.is_kept(stayer) or change_hold(scene, stayer) or account_hold(scene, stayer))
        if unwritable or (not edge.link.firm and scene.is_others(stayer)):
            yield edge.other(stayer), f"it is attached to {stayer.label}, which must not be changed"


GUARDS: dict[str, Callable[[Dependents, Resource], Held]] = {
    "needed": needed,
    "parent-stays": parent_stays,
    "attached": attached,
    "backend-kept": backend_kept,
    "network-stays": network_stays,
    "surviving-machine": surviving_machine,
}
