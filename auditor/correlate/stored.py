"""When a stored claim still holds: the resource's own name, tags and targets are as they were."""

import hashlib

from auditor.graph import Graph, kind_of
from auditor.model import Claim, History, LinkType, Resource, ResourceRecord


def own_marks(resource: Resource) -> str:
    return hashlib.sha256(repr((resource.name, resource.tags, resource.mentions)).encode()).hexdigest()[:16]


def own_targets(resource: Resource) -> tuple[str, ...]:
    kinds = kind_of(resource).owned_by_targets
    pointing = (link for link in resource.links if not link.reverse)
    return tuple(
        sorted({f"{one.kind} {one.target}" for one in pointing if one.kind in kinds or one.type is LinkType.INSIDE})
    )


def standing_claims(graph: Graph, history: History) -> dict[str, Claim]:
    standing = {}
    for key, resource in graph.resources.items():
        records = history.resources.get(graph.scope(resource))
        record = records.get(resource.identity) if records else None
        if record and record.claim and _unchanged(graph, resource, record):
            standing[key] = record.claim
    return standing


def _unchanged(graph: Graph, resource: Resource, record: ResourceRecord) -> bool:
    now, then = set(own_targets(resource)), set(record.targets)
    if own_marks(resource) != record.marks or now - then:
        return False
    if kind_of(resource).can_dangle:
        return now == then  # it goes on naming a target that vanished, so a missing name means it was repointed
    return not any(graph.resolve(resource, *dropped.split(" ", 1)) for dropped in then - now)
