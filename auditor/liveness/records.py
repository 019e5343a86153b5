"""Carries each resource's history forward: when it was first seen, whose it is, since when it is idle."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from auditor.correlate import Ownership
from auditor.correlate.spread import backends
from auditor.correlate.stored import own_marks, own_targets
from auditor.graph import Graph, kind_of
from auditor.model import Evidence, Flag, History, Resource, ResourceRecord

Records = dict[str, dict[str, ResourceRecord]]

CLAIM_OUTLIVES_CLUSTER = timedelta(days=7)
_NOTHING: Mapping[str, ResourceRecord] = {}


def advance_records(graph: Graph, ownership: Ownership, history: History, now: datetime) -> Records:
    """By scope, then identity. What a gap hides is not forgotten."""
    records: Records = {}
    hidden: set[tuple[str, str]] = set()
    for account in graph.accounts.values():
        kinds, before = graph.hidden_kinds(account.name), history.resources.get(account.scope, {})
        hidden.update((account.group, kind) for kind in (*kinds, *account.skip_kinds))
        records[account.scope] = {
            identity: record
            for identity, record in before.items()
            if (kinds and identity.split("/")[1] in kinds) or _irreplaceable(record, history, now)
        }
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


def _irreplaceable(record: ResourceRecord, history: History, now: datetime) -> bool:
    """One listing can miss a resource without a word, just as its proof is deleted."""
    if record.claim is None or record.claim.evidence is not Evidence.REFERENCE:
        return False
    sightings = history.clusters.get(record.claim.infra_id, {}).values()
    return any(now - cluster.last_seen < CLAIM_OUTLIVES_CLUSTER for cluster in sightings)


def _dangles(graph: Graph, resource: Resource, hidden: set[tuple[str, str]]) -> bool:
    kind = kind_of(resource)
    if not kind.can_dangle or backends(graph, resource):
        return False
    missing = any(link.kind in kind.owned_by_targets for link in graph.unresolved(resource))
    group = graph.accounts[resource.account].group
    return missing and not any((group, name) in hidden for name in kind.owned_by_targets)
