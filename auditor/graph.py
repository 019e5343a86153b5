"""An inventory with its links resolved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from auditor.clouds import get_cloud
from auditor.clouds.base import Kind
from auditor.model import GLOBAL, Gap, Inventory, Link, LinkType, Resource


class Edge(NamedTuple):
    """`source` is inside, uses, is part of or is attached to `target`, whichever of them told the link."""

    source: Resource
    target: Resource
    link: Link

    @property
    def teller(self) -> Resource:
        return self.target if self.link.reverse else self.source

    @property
    def holds_target(self) -> bool:
        """Whether the target has to stay while the source does."""
        return self.link.type is not LinkType.ATTACHED or self.link.firm

    def other(self, end: Resource) -> Resource:
        return self.target if end is self.source else self.source


def kind_of(resource: Resource) -> Kind[Any]:
    return get_cloud(resource.cloud).kind[resource.kind]


class Graph:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.accounts = {account.name: account for account in inventory.accounts}
        self.resources = {resource.key: resource for resource in inventory.resources}
        self._by_id: dict[tuple[str, str, str], list[Resource]] = defaultdict(list)
        self._by_alias: dict[tuple[str, str], list[Resource]] = defaultdict(list)
        self._outgoing: dict[str, list[Edge]] = defaultdict(list)
        self._incoming: dict[str, list[Edge]] = defaultdict(list)
        self._unresolved: dict[str, list[Link]] = defaultdict(list)
        self._gaps: dict[str, list[Gap]] = defaultdict(list)
        for gap in inventory.gaps:
            if not gap.tags_only:
                self._gaps[gap.account].append(gap)
        for resource in self.resources.values():
            self._by_id[resource.account, resource.kind, resource.id].append(resource)
            for alias in resource.aliases:
                self._by_alias[resource.cloud, alias].append(resource)
        for resource in self.resources.values():
            for link in resource.links:
                self._connect(resource, link)

    def _connect(self, resource: Resource, link: Link) -> None:
        others = self.resolve(resource, link.kind, link.target)
        if not others:
            self._unresolved[resource.key].append(link)
        for other in others:
            if other is not resource:
                edge = Edge(other, resource, link) if link.reverse else Edge(resource, other, link)
                self._outgoing[edge.source.key].append(edge)
                self._incoming[edge.target.key].append(edge)

    def resolve(self, origin: Resource, kind: str, target: str) -> Sequence[Resource]:
        same_id = self._by_id.get((origin.account, kind, target), ())
        near = [found for found in same_id if found.region == origin.region or GLOBAL in (found.region, origin.region)]
        if near:
            return near
        aliased, wanted = self._by_alias.get((origin.cloud, target), ()), get_cloud(origin.cloud).kind.get(kind)
        # A DNS name does not tell which kind of balancer it is, so the family will do.
        return [found for found in aliased if found.kind == kind] or [
            found for found in aliased if wanted and kind_of(found).family is wanted.family
        ]

    def outgoing(self, resource: Resource) -> Sequence[Edge]:
        return self._outgoing.get(resource.key, ())

    def incoming(self, resource: Resource) -> Sequence[Edge]:
        return self._incoming.get(resource.key, ())

    def edges(self, resource: Resource) -> Sequence[Edge]:
        return [*self.outgoing(resource), *self.incoming(resource)]

    def unresolved(self, resource: Resource) -> Sequence[Link]:
        """Its links to things that are not in the inventory."""
        return self._unresolved.get(resource.key, ())

    def targets(self, resource: Resource, link_type: LinkType) -> list[Resource]:
        return [edge.target for edge in self.outgoing(resource) if edge.link.type is link_type]

    def sources(self, resource: Resource, link_type: LinkType) -> list[Resource]:
        return [edge.source for edge in self.incoming(resource) if edge.link.type is link_type]

    def is_part(self, resource: Resource) -> bool:
        return any(edge.link.type is LinkType.PART_OF for edge in self.outgoing(resource)) or any(
            link.type is LinkType.PART_OF and not link.reverse for link in self.unresolved(resource)
        )

    def scope(self, resource: Resource) -> str:
        return self.accounts[resource.account].scope

    def gaps(self, account: str) -> Iterator[tuple[Gap, Kind[Any]]]:
        """Each gap of an account, with each kind that it hides."""
        kinds = get_cloud(self.accounts[account].cloud).kind
        for gap in self._gaps.get(account, ()):
            for kind in [kinds[gap.kind]] if gap.kind else kinds.values():
                yield gap, kind

    def hidden_kinds(self, account: str) -> set[str]:
        return {kind.name for _, kind in self.gaps(account)}
