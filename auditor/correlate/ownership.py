"""Gathers each resource's claims, strongest evidence first."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from auditor.clouds.base import Role
from auditor.correlate.markers import Marks, read_marks
from auditor.correlate.names import ClusterNames, NameReader
from auditor.correlate.spread import Claims, Spreader, clusters_served
from auditor.correlate.stored import standing_claims
from auditor.graph import Graph, kind_of
from auditor.model import Answer, Attribution, Claim, Evidence, Flag, History, Resource, State, Verdict

NOBODY = Attribution()
_NO_MARKS = Marks()


@dataclass(frozen=True)
class Ownership:
    attributions: Mapping[str, Attribution]  # by key, for the resources that have one
    marks: Mapping[str, Marks]
    derived: Collection[str]  # keys whose claims other resources proved
    confirmed: Collection[str]  # IDs that a marker or a source has spelt out
    uuids: Mapping[str, str]  # infraID to UUID

    def of(self, resource: Resource) -> Attribution:
        return self.attributions.get(resource.key, NOBODY)

    def marked_for(self, resource: Resource) -> tuple[str, ...]:
        """The clusters that its own tags or name give it to."""
        return () if resource.key in self.derived else self.of(resource).owners

    def is_stranger(self, resource: Resource) -> bool:
        machine = kind_of(resource).role is Role.MACHINE
        return Flag.STRANGER in resource.flags or (machine and not self.marked_for(resource))


def correlate(graph: Graph, answers: Sequence[Answer], history: History) -> Ownership:
    marks = read_marks(graph.resources.values())
    listed = {entry.infra_id for answer in answers for entry in answer.entries if entry.infra_id}
    confirmed = listed | {infra_id for found in marks.values() for infra_id in (*found.owned, *found.shared)}
    confirmed |= {one for one, records in history.clusters.items() if any(r.confirmed for r in records.values())}
    names = NameReader(confirmed, history.clusters, graph.resources.values())
    by_uuid = _infra_ids_by_uuid(marks, history)

    claims: Claims = {}
    for key, resource in graph.resources.items():
        if found := _own_claims(resource, marks.get(key, _NO_MARKS), names, by_uuid):
            claims[key] = found
    borrowed = {key for key, found in marks.items() if found.shared}
    derived = Spreader(graph, claims, borrowed, standing_claims(graph, history)).spread()

    cluster_names = ClusterNames({claim.infra_id for found in claims.values() for claim in found})
    attributions = {}
    for key, resource in graph.resources.items():
        found, sharers = claims.get(key, []), set(marks.get(key, _NO_MARKS).shared)
        if kind_of(resource).owned_by_targets:
            sharers |= clusters_served(graph, claims, resource) - {claim.infra_id for claim in found}
        if not found and not sharers and not graph.is_part(resource):
            found = list(names.computed(resource, Evidence.WEAK)) or cluster_names.claims(resource)
        if found or sharers:
            attributions[key] = Attribution(tuple(found), tuple(sorted(sharers)))
    uuids = {infra_id: uuid for uuid, infra_ids in by_uuid.items() for infra_id in infra_ids}
    return Ownership(attributions, marks, derived, confirmed, uuids)


def _infra_ids_by_uuid(marks: Mapping[str, Marks], history: History) -> dict[str, set[str]]:
    by_uuid = defaultdict(set)
    for infra_id, records in history.clusters.items():
        for record in records.values():
            if record.uuid:
                by_uuid[record.uuid].add(infra_id)
    for found in marks.values():
        for uuid in found.uuids if found.owned else ():
            by_uuid[uuid].update(found.owned)
    return by_uuid


def _own_claims(resource: Resource, marks: Marks, names: NameReader, by_uuid: Mapping[str, set[str]]) -> list[Claim]:
    tags, named = marks.owned, names.claims(resource)
    if not tags and not marks.shared:
        # A UUID that was never seen beside an infraID is still some cluster's: it stands in for the ID.
        tags = {one: tag for uuid, tag in marks.uuids.items() for one in by_uuid.get(uuid, [] if named else [uuid])}
    tagged = [Claim(one, Evidence.TAG, (resource.label, f"tag {k}={v}")) for one, (k, v) in sorted(tags.items())]
    return tagged + [claim for claim in named if claim.infra_id not in tags and claim.infra_id not in marks.shared]


def weaken_cluster_names(ownership: Ownership, verdicts: Mapping[str, Verdict]) -> Ownership:
    """An ID that is a prefix of a cluster that is not dead is that cluster's name, and proves little."""
    longer = defaultdict(list)
    for infra_id, verdict in verdicts.items():
        for position in (i for i, character in enumerate(infra_id) if character == "-"):
            shorter = verdicts.get(infra_id[:position])
            if shorter and shorter.state is not State.ALIVE and verdict.state is not State.DEAD:
                longer[shorter.infra_id].append(infra_id)
    if not longer:
        return ownership

    def weakened(attribution: Attribution) -> Attribution:
        doubtful = [claim for claim in attribution.claims if claim.infra_id in longer]
        if not doubtful:
            return attribution
        sound = tuple(claim for claim in attribution.claims if claim.infra_id not in longer)
        namesakes = {one for claim in doubtful for one in longer[claim.infra_id]} - {c.infra_id for c in sound}
        weak = (
            Claim(one.infra_id, Evidence.WEAK, (*one.chain, f"but that is the name of {longer[one.infra_id][0]}"))
            for one in doubtful
        )
        return Attribution(sound or tuple(weak), tuple(sorted({*attribution.shared_with, *namesakes})))

    return replace(ownership, attributions={key: weakened(one) for key, one in ownership.attributions.items()})
