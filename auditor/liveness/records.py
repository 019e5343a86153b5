"""Carries each resource's history forward: when it was first seen, whose it is, since when it is idle."""

from collections.abc import Mapping
from datetime import datetime

from auditor.correlate import Ownership
from auditor.correlate.spread import backends
from auditor.correlate.stored import own_marks, own_targets
from auditor.graph import Graph, kind_of
from auditor.model import Evidence, Flag, History, Resource, ResourceRecord

Records = dict[str, dict[str, ResourceRecord]]


def advance_records(graph: Graph, ownership: Ownership, history: History, now: datetime) -> Records:
    """By scope, then identity. What a gap hides is not forgotten."""
    records: Records = {}
    hidden: set[tuple[str, str]] = set()
    for account in graph.accounts.values():
        kinds, before = graph.hidden_kinds(account.name), history.resources.get(account.scope, {})
        hidden.update((account.group, kind) for kind in (*kinds, *account.skip_kinds))
        records[account.scope] = {one: before[one] for one in before if one.split("/")[1] in kinds} if kinds else {}
    for resource in graph.resources.values():
        scope, identity = graph.scope(resource), resource.identity
        earlier = history.resources.get(scope, _NOTHING).get(identity)
        idle = Flag.IDLE in resource.flags or _dangles(graph, resource, hidden)
        attribution = ownership.of(resource)
        proved = attribution.evidence in (Evidence.NETWORK, Evidence.REFERENCE) and not attribution.contested
        records[scope][identity] = ResourceRecord(
            first_seen=earlier.first_seen if earlier else now,
            idle_since=((earlier and earlier.idle_since) or now) if idle else None,
            member_of=attribution.owners,
            claim=attribution.claims[0] if proved else None,
            marks=own_marks(resource) if proved else "",
            targets=own_targets(resource) if proved else (),
        )
    return records


_NOTHING: Mapping[str, ResourceRecord] = {}


def _dangles(graph: Graph, resource: Resource, hidden: set[tuple[str, str]]) -> bool:
    kind = kind_of(resource)
    if not kind.can_dangle or backends(graph, resource):
        return False
    missing = any(link.kind in kind.owned_by_targets for link in graph.unresolved(resource))
    group = graph.accounts[resource.account].group
    return missing and not any((group, name) in hidden for name in kind.owned_by_targets)
