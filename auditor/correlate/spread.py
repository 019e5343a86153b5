"""Passes ownership along links: to parts, down from owned networks, and to what controllers generate."""

from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence

from auditor.clouds.base import Role
from auditor.graph import Graph, kind_of
from auditor.model import Claim, Evidence, Flag, LinkType, Resource

Claims = dict[str, list[Claim]]
Derive = Callable[[Resource], list[Claim]]


def backends(graph: Graph, resource: Resource) -> list[Resource]:
    kinds = kind_of(resource).owned_by_targets
    return [edge.target for edge in graph.outgoing(resource) if edge.target.kind in kinds] if kinds else []


def referees(graph: Graph, resource: Resource) -> tuple[list[Resource], bool]:
    """The resources whose owner would be this one's, and whether the inventory has them all."""
    kind, missing = kind_of(resource), graph.unresolved(resource)
    targets = backends(graph, resource)
    lacks_target = any(not link.reverse and link.kind in kind.owned_by_targets for link in missing)
    if targets or lacks_target:
        return targets, not lacks_target
    users = [edge.source for edge in graph.incoming(resource) if edge.source.kind in kind.owned_by_users]
    return users, not any(link.reverse and link.kind in kind.owned_by_users for link in missing)


def networks_around(graph: Graph, resource: Resource) -> list[Resource]:
    return [one for one in graph.targets(resource, LinkType.INSIDE) if kind_of(one).role is Role.NETWORK]


class Spreader:
    def __init__(self, graph: Graph, claims: Claims, borrowed: Collection[str], stored: Mapping[str, Claim]) -> None:
        self._graph, self._claims, self._borrowed, self._stored = graph, claims, borrowed, stored

    def spread(self) -> set[str]:
        """Adds to the claims, and returns the keys that got theirs this way."""
        marked = {*self._claims, *self._borrowed}
        unmarked = [resource for key, resource in self._graph.resources.items() if key not in marked]
        # Each round adds a weaker way, so that a stronger one is never beaten to a resource.
        self._settle(unmarked, [self._from_parent, self._from_network])
        self._settle(unmarked, [self._from_parent, self._from_network, self._from_references])
        if self._stored:
            self._settle(unmarked, [self._from_parent, self._from_network, self._from_references, self._from_store])
        return self._claims.keys() - marked

    def _settle(self, unmarked: Sequence[Resource], ways: Sequence[Derive]) -> None:
        waiting = deque(resource for resource in unmarked if resource.key not in self._claims)
        while waiting:
            resource = waiting.popleft()
            if resource.key in self._claims or resource.key in self._borrowed:
                continue
            if found := next(filter(None, (derive(resource) for derive in ways)), None):
                self._claims[resource.key] = found
                waiting.extend(edge.other(resource) for edge in self._graph.edges(resource))

    def _through(self, resource: Resource, provers: Sequence[Resource], evidence: Evidence | None) -> list[Claim]:
        found: dict[str, Claim] = {}
        for prover in provers:
            for claim in self._claims.get(prover.key, ()):
                derived = Claim(claim.infra_id, evidence or claim.evidence, (resource.label, *claim.chain))
                found.setdefault(claim.infra_id, derived)
        return list(found.values())

    def _from_parent(self, resource: Resource) -> list[Claim]:
        return self._through(resource, self._graph.targets(resource, LinkType.PART_OF), None)

    def _from_network(self, resource: Resource) -> list[Claim]:
        networks = networks_around(self._graph, resource)
        if not networks or self._graph.targets(resource, LinkType.PART_OF):
            return []
        if any(network.key in self._borrowed for network in networks):
            return []
        found = self._through(resource, networks, Evidence.NETWORK)
        return found if len(found) == 1 else []

    def _from_references(self, resource: Resource) -> list[Claim]:
        if Flag.HANDMADE in resource.flags:
            return []
        provers, complete = referees(self._graph, resource)
        if complete and all(prover.key in self._claims for prover in provers):
            return self._through(resource, provers, Evidence.REFERENCE)
        return []

    def _from_store(self, resource: Resource) -> list[Claim]:
        """A stored claim stands in for provers that are gone, never against one that is still there."""
        claim = self._stored.get(resource.key)
        if claim is None:
            return []
        networks = networks_around(self._graph, resource) if claim.evidence is Evidence.NETWORK else []
        for prover in [*referees(self._graph, resource)[0], *networks]:
            owners = [one.infra_id for one in self._claims.get(prover.key, ())]
            if owners != [claim.infra_id] or prover.key in self._borrowed:
                return []
        return [claim]


def clusters_served(graph: Graph, claims: Claims, resource: Resource) -> set[str]:
    """The owners of its backends, and of theirs."""
    seen, waiting = {resource.key}, [resource]
    while waiting:
        fresh = [backend for backend in backends(graph, waiting.pop()) if backend.key not in seen]
        seen.update(backend.key for backend in fresh)
        waiting += fresh
    return {claim.infra_id for key in seen - {resource.key} for claim in claims.get(key, ())}
