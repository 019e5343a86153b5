"""Turns rulings and holds into a decision for each resource, and those into the plan."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from auditor.config.loading import LoadedRule
from auditor.correlate import Ownership
from auditor.graph import Graph, kind_of
from auditor.liveness import Judgement
from auditor.model import Action, Attribution, Decision, Evidence, LinkType, Plan, Resource, State, Unmark
from auditor.policy.dependents import Dependents
from auditor.policy.guards import account_hold, change_hold, deletion_hold
from auditor.policy.matching import Facts
from auditor.policy.rulings import apply_rules
from auditor.policy.scene import Hold, Scene

Price = Callable[[Resource], tuple[float | None, str]]
_PROTECTION = {state: rank for rank, state in enumerate(State)}


@dataclass(frozen=True)
class Selection:
    """Narrows a plan. It can only take away."""

    # Why a resource is left out of this run, if it is.
    excluded: Callable[[Resource, Attribution], str] = lambda resource, attribution: ""
    # Keys whose deletion the cloud has accepted: nothing can hold them, and they hold nothing.
    leaving: Collection[str] = frozenset()
    # Whether this cluster's marker may be taken off this resource.
    unmarks: Callable[[Resource, str], bool] = lambda resource, infra_id: True


class Decisions:
    def __init__(
        self,
        graph: Graph,
        ownership: Ownership,
        judgement: Judgement,
        rules: Sequence[LoadedRule],
        price: Price,
        now: datetime,
        selection: Selection,
    ) -> None:
        self._graph, self._ownership, self._verdicts = graph, ownership, judgement.verdicts
        self._records, self._price, self._now, self._selection = judgement.history.resources, price, now, selection
        self._keeps = tuple(keep for keep in judgement.history.keeps if keep.until > now)
        self._facts = {key: self._facts_of(resource) for key, resource in graph.resources.items()}
        self._rulings, self._warnings = apply_rules(rules, self._keeps, list(self._facts.values()))
        self._scene = Scene(graph, ownership, self._verdicts, rules, self._rulings)
        self._holds: dict[str, Hold] = {}
        self.doomed = {key for key, resource in graph.resources.items() if self._wanted_gone(resource)}
        self._apply_guards()

    def _facts_of(self, resource: Resource) -> Facts:
        account, attribution = self._graph.accounts[resource.account], self._ownership.of(resource)
        record = self._records[account.scope][resource.identity]
        states = [self._verdicts[infra_id].state for infra_id in attribution.clusters] if attribution.claims else []
        return Facts(
            resource=resource,
            role=kind_of(resource).role,
            account_id=account.id,
            attribution=attribution,
            verdict=min(states, key=_PROTECTION.__getitem__, default=None),
            born=resource.created or record.first_seen,
            idle_since=record.idle_since,
            monthly_usd=self._price(resource)[0],
            now=self._now,
        )

    def _wanted_gone(self, resource: Resource) -> bool:
        if resource.key in self._selection.leaving:
            return True
        if ruling := self._rulings.get(resource.key):
            return ruling.action is Action.DELETE
        return bool(self._graph.targets(resource, LinkType.PART_OF))

    def _apply_guards(self) -> None:
        scene, resources = self._scene, self._graph.resources
        dependents = Dependents(scene, self.doomed, self._holds, self._selection.leaving)

        def held_by(guard: Callable[[Scene, Resource], Hold | None]) -> list[Resource]:
            candidates = [resource for key, resource in resources.items() if key in self.doomed]
            return [one for one in candidates if (hold := guard(scene, one)) and dependents.hold(one, hold)]

        held_by(deletion_hold)
        dependents.settle(resource for key, resource in resources.items() if key not in self.doomed)
        self.qualified = frozenset(self.doomed)  # what would go if every account allowed it
        dependents.settle(held_by(account_hold) + held_by(self._selection_hold))

    def _selection_hold(self, scene: Scene, resource: Resource) -> Hold | None:
        reason = self._selection.excluded(resource, self._ownership.of(resource))
        return Hold(reason, guard="not-selected") if reason else None

    def plan(self) -> Plan:
        entries = [self.of(facts.resource) for facts in self._facts.values() if self._is_leak(facts)]
        entries.sort(key=lambda entry: (not entry.infra_id, entry.infra_id, entry.resource.key))
        return Plan(
            made=self._now,
            scopes={name: account.scope for name, account in self._graph.accounts.items()},
            verdicts=tuple(self._verdicts.values()),
            entries=tuple(entries),
            unmarks=tuple(self._unmarks()),
            keeps=self._keeps,
            warnings=tuple(self._warnings),
        )

    def _is_leak(self, facts: Facts) -> bool:
        key = facts.resource.key
        if facts.attribution.claims:
            return any(self._verdicts[claim.infra_id].leaking for claim in facts.attribution.claims)
        ruling = self._rulings.get(key)
        orphan = facts.idle_since is not None and not facts.attribution.shared_with
        return orphan or key in self.qualified or (ruling is not None and ruling.action is Action.DELETE)

    def _unmarks(self) -> Iterator[Unmark]:
        """Markers go only once nothing of their cluster is left to need them."""
        staying = {i for key, one in self._ownership.attributions.items() if key not in self.doomed for i in one.owners}
        for key, marks in self._ownership.marks.items():
            resource = self._graph.resources[key]
            if not marks.shared or key in self.doomed or not kind_of(resource).untag or self._scene.is_kept(resource):
                continue
            if change_hold(self._scene, resource) or account_hold(self._scene, resource):
                continue
            for infra_id, tags in marks.shared.items():
                spared = infra_id in staying or infra_id in self._scene.unseen_keeps
                if not spared and self._selection.unmarks(resource, infra_id):
                    yield from (Unmark(resource, infra_id, tag) for tag in tags)

    def of(self, resource: Resource) -> Decision:
        facts, ruling = self._facts[resource.key], self._rulings.get(resource.key)
        hold = self._holds.get(resource.key)
        stays_as = Action.KEEP if self._scene.is_kept(resource) else Action.REPORT
        infra_id = _reported_under(facts.attribution, self._scene)
        blocker = hold.blocker if hold else ruling.through if ruling and ruling.action is not Action.DELETE else None
        monthly_usd, price_note = self._price(resource)
        return Decision(
            resource=resource,
            attribution=facts.attribution,
            infra_id=infra_id,
            verdict=facts.verdict,
            action=Action.DELETE if resource.key in self.doomed else stays_as,
            rule=ruling.rule if ruling else "",
            reason=hold.reason if hold else self._reason(facts, infra_id),
            first_seen=self._records[self._graph.scope(resource)][resource.identity].first_seen,
            guard=hold.guard if hold else "",
            blockers=(blocker.key,) if blocker and blocker is not resource else (),
            needs=tuple(dict.fromkeys(edge.target.key for edge in self._graph.outgoing(resource))),
            is_part=self._graph.is_part(resource),
            monthly_usd=monthly_usd,
            price_note=price_note,
        )

    def _reason(self, facts: Facts, infra_id: str) -> str:
        """For a resource that no guard had to hold."""
        resource = facts.resource
        ruling, parents = self._rulings.get(resource.key), self._graph.targets(resource, LinkType.PART_OF)
        if resource.key in self.doomed:
            if parents:
                return f"the provider removes it with {parents[0].label}"
            return f"{infra_id} is dead: {self._verdicts[infra_id].reason}" if infra_id else _unowned(facts)
        if ruling:
            covered = ruling.through and ruling.through is not resource
            return (
                f"{ruling.why}, for the whole cluster of {ruling.through.label}"
                if ruling.through and covered
                else ruling.why
            )
        if hold := change_hold(self._scene, resource):
            return hold.reason
        if facts.attribution.evidence is Evidence.WEAK:
            contested = f", contested by {', '.join(facts.attribution.clusters[1:4])}" * facts.attribution.contested
            return f"the evidence is weak{contested}, and no rule deletes on that"
        users = [edge.source.label for edge in self._graph.incoming(resource) if edge.source.key not in self.doomed]
        in_use = f"; {users[0]} needs it" if users else ""
        return f"{f'{infra_id} is dead' if infra_id else _unowned(facts)}, and no rule deletes it{in_use}"


def _unowned(facts: Facts) -> str:
    if not facts.idle_since:
        return "no cluster owns it"
    dangling = kind_of(facts.resource).can_dangle
    return (
        "it is dangling: its target is gone and no cluster owns it" if dangling else "it is idle and no cluster owns it"
    )


def _reported_under(attribution: Attribution, scene: Scene) -> str:
    """A contested resource is listed with the cluster that makes it a leak."""
    verdicts: Mapping[str, bool] = {one.infra_id: scene.verdicts[one.infra_id].leaking for one in attribution.claims}
    return max(verdicts, key=verdicts.__getitem__, default="")
