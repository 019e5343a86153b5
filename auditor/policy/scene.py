"""What the guards look at."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from auditor.clouds.base import Kind, Role
from auditor.config.loading import LoadedRule
from auditor.correlate import Ownership
from auditor.graph import Graph, kind_of
from auditor.model import Action, Flag, Gap, LinkType, Resource, State, Verdict
from auditor.policy.matching import could_fit
from auditor.policy.rulings import Ruling

GapsByKind = dict[tuple[str, str], list[Gap]]  # by account and kind


class Hold(NamedTuple):
    """Why a guard keeps a resource from being changed."""

    reason: str
    blocker: Resource | None = None
    guard: str = ""


@dataclass(frozen=True)
class Scene:
    graph: Graph
    ownership: Ownership
    verdicts: Mapping[str, Verdict]
    rules: Sequence[LoadedRule]
    rulings: Mapping[str, Ruling]

    def not_dead(self, resource: Resource) -> Verdict | None:
        """The first cluster that claims or shares it and is not dead."""
        verdicts = (self.verdicts[infra_id] for infra_id in self.ownership.of(resource).clusters)
        return next((verdict for verdict in verdicts if verdict.state is not State.DEAD), None)

    def is_kept(self, resource: Resource) -> bool:
        ruling = self.rulings.get(resource.key)
        return ruling is not None and ruling.action is Action.KEEP

    def is_others(self, resource: Resource) -> bool:
        """Whether someone may be relying on it: it is live, kept, foreign, a stranger or unreadable."""
        return (
            self.not_dead(resource) is not None
            or self.is_kept(resource)
            or Flag.FOREIGN in resource.flags
            or bool(resource.tags_error)
            or self.ownership.is_stranger(resource)
        )

    @cached_property
    def tenants(self) -> dict[str, Resource]:
        """For each network that someone else lives in or shares, by key, one such resource."""
        reached: dict[str, Resource] = {}
        for tenant in filter(self._is_tenant, self.graph.resources.values()):
            waiting = [tenant, *self.graph.sources(tenant, LinkType.PART_OF)]
            while waiting:
                resource = waiting.pop()
                if resource.key not in reached:
                    reached[resource.key] = tenant
                    waiting += (edge.target for edge in self.graph.outgoing(resource) if edge.holds_target)
        resources = self.graph.resources
        return {key: tenant for key, tenant in reached.items() if kind_of(resources[key]).role is Role.NETWORK}

    def _is_tenant(self, resource: Resource) -> bool:
        if kind_of(resource).role is Role.NETWORK:
            return self.not_dead(resource) is not None
        return self.is_others(resource)

    @cached_property
    def unlisted_users(self) -> GapsByKind:
        """The gaps in kinds that may use a kind."""
        return self._gaps_by(lambda kind: kind.uses)

    @cached_property
    def unlisted_derivatives(self) -> GapsByKind:
        """The gaps in kinds that get their owner from a kind."""
        return self._gaps_by(lambda kind: kind.owned_by_users)

    def _gaps_by(self, related: Callable[[Kind[Any]], Iterable[str]]) -> GapsByKind:
        found: GapsByKind = {}
        for account in self.graph.accounts.values():
            mates = [one.name for one in self.graph.accounts.values() if account.group and one.group == account.group]
            for gap, kind in self.graph.gaps(account.name):
                for place in product(mates or [account.name], related(kind)):
                    found.setdefault(place, []).append(gap)
        return found

    @cached_property
    def unseen_keeps(self) -> dict[str, str]:
        """By infraID: why a member that would keep the whole cluster may have gone unseen."""
        wide = [one.rule for one in self.rules if one.rule.scope == "cluster" and one.rule.action is not Action.DELETE]
        by_account = {
            account.name: f"a {kind.name} that was not listed in {account.name} may fit rule '{rule.name}'"
            for account in self.graph.accounts.values()
            for _, kind in self.graph.gaps(account.name)
            for rule in wide
            if could_fit(rule.match, account.cloud, kind)
        }
        found: dict[str, str] = {}
        for resource in (one for one in self.graph.resources.values() if one.tags_error):
            for rule in (rule for rule in wide if could_fit(rule.match, resource.cloud, kind_of(resource))):
                reason = f"the unreadable tags of {resource.label} may fit rule '{rule.name}'"
                if owners := self.ownership.of(resource).owners:
                    found.update(dict.fromkeys(owners, reason))
                else:  # the tags would also have said whose it is
                    by_account[resource.account] = reason
        for verdict in self.verdicts.values() if by_account else ():
            found.update((verdict.infra_id, by_account[name]) for name in verdict.accounts if name in by_account)
        return found
