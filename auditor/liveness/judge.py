"""Gathers each cluster's signs of life from the inventory and the history."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from auditor.clouds.base import Role
from auditor.config.clusters import ClusterSettings
from auditor.correlate import Ownership
from auditor.graph import Graph, kind_of
from auditor.liveness.expiry import plain_key, read_expiry
from auditor.liveness.records import advance_records
from auditor.liveness.table import Signs, first_row
from auditor.liveness.testimony import Testimony
from auditor.model import AccountView, Answer, ClusterRecord, Flag, History, Resource, ResourceRecord, Verdict


@dataclass(frozen=True)
class Judgement:
    verdicts: Mapping[str, Verdict]
    history: History  # advanced by this scan


@dataclass(slots=True)
class _Traces:
    scopes: set[str] = field(default_factory=set)
    members: list[Resource] = field(default_factory=list)
    marked: list[Resource] = field(default_factory=list)  # members by their own tag or name


def judge(
    graph: Graph,
    ownership: Ownership,
    answers: Sequence[Answer],
    history: History,
    settings: ClusterSettings,
    now: datetime,
) -> Judgement:
    return _Judge(graph, ownership, Testimony(answers), history, settings, now).judge()


class _Judge:
    def __init__(
        self,
        graph: Graph,
        ownership: Ownership,
        testimony: Testimony,
        history: History,
        settings: ClusterSettings,
        now: datetime,
    ) -> None:
        self._graph, self._ownership, self._testimony = graph, ownership, testimony
        self._history, self._settings, self._now = history, settings, now
        self._accounts = {account.scope: account for account in graph.accounts.values()}
        self._expiry_keys = {plain_key(key) for key in settings.expiry_tags}
        self._records = advance_records(graph, ownership, history, now)
        self._gapped = {gap.account for gap in graph.inventory.gaps}
        self._blind = {
            account.scope: f"{account.name} ({gap.region})"
            for account in graph.accounts.values()
            for gap, kind in graph.gaps(account.name)
            if kind.role is Role.MACHINE
        }
        for resource in graph.resources.values():
            if resource.tags_error and kind_of(resource).role is Role.MACHINE:
                self._blind[graph.scope(resource)] = f"{resource.account} (tags of {resource.label})"

    def judge(self) -> Judgement:
        traces = self._traces()
        verdicts, clusters = {}, {}
        for infra_id in sorted(traces):
            verdicts[infra_id], clusters[infra_id] = self._judge_cluster(infra_id, traces[infra_id])
        for infra_id in self._history.clusters.keys() - traces.keys():
            clusters[infra_id] = {
                scope: replace(record, has_machines=False) if self._sees(scope) else record
                for scope, record in self._history.clusters[infra_id].items()
            }
        return Judgement(verdicts, History(self._records, clusters, self._history.keeps))

    def _sees(self, scope: str) -> bool:
        return scope in self._accounts and scope not in self._blind

    def _traces(self) -> dict[str, _Traces]:
        traces: dict[str, _Traces] = defaultdict(_Traces)
        for key, attribution in self._ownership.attributions.items():
            resource = self._graph.resources[key]
            for infra_id in attribution.clusters:
                traces[infra_id].scopes.add(self._graph.scope(resource))
            for infra_id in attribution.owners:
                traces[infra_id].members.append(resource)
            for infra_id in self._ownership.marked_for(resource):
                traces[infra_id].marked.append(resource)
        return traces

    def _judge_cluster(self, infra_id: str, traces: _Traces) -> tuple[Verdict, dict[str, ClusterRecord]]:
        before = self._history.clusters.get(infra_id, {})
        machines = [one for one in traces.marked if kind_of(one).role is Role.MACHINE]
        accounts = [self._accounts[scope] for scope in sorted({*traces.scopes, *before}) if scope in self._accounts]
        blind = self._blind_spot(accounts)
        named_alive = bool(self._testimony.alive_by(infra_id))

        clocks = [record.quiet_since for scope, record in before.items() if scope in self._accounts]
        quiet_since = max(filter(None, clocks)) if clocks and all(clocks) else None
        if machines or named_alive:
            quiet_since = None
        elif not quiet_since or any(self._is_new(member, infra_id) for member in traces.members):
            quiet_since = None if blind else self._now

        began = [record.collecting_since for scope, record in before.items() if scope in self._accounts]
        revived = named_alive or any(self._is_new(machine, infra_id) for machine in machines)
        collecting_since = None if revived else min(filter(None, began), default=None)

        expiry = read_expiry(traces.members, {one.key for one in traces.marked}, self._expiry_keys)
        if any(account.name in self._gapped for account in accounts):  # the member that carried it may be hidden
            remembered = (record.expires for record in before.values())
            expiry = replace(expiry, latest=max(filter(None, [expiry.latest, *remembered]), default=None))

        records = dict(before)
        for account in accounts:
            record = self._sighting(infra_id, traces, machines, account.scope)
            records[account.scope] = replace(
                record, quiet_since=quiet_since, collecting_since=collecting_since, expires=expiry.latest
            )

        signs = Signs(
            infra_id=infra_id,
            machines=len(machines),
            running_since=min(map(self._born, machines), default=None),
            newest_member=max(map(self._born, traces.members), default=None),
            expiry=expiry,
            blind=blind,
            elsewhere=self._elsewhere(records),
            quiet_since=quiet_since,
            collecting_since=collecting_since,
        )
        verdict = Verdict(
            infra_id=infra_id,
            **first_row(signs, self._testimony, self._settings, self._now)._asdict(),
            machines=len(machines),
            first_seen=min(record.first_seen for record in records.values()),
            quiet_since=quiet_since,
            accounts=tuple(account.name for account in accounts),
        )
        return verdict, records

    def _sighting(self, infra_id: str, traces: _Traces, machines: list[Resource], scope: str) -> ClusterRecord:
        before = self._history.clusters.get(infra_id, {}).get(scope) or ClusterRecord(self._now, self._now)
        return ClusterRecord(
            first_seen=before.first_seen,
            last_seen=self._now,
            has_machines=self._any_in(machines, scope) or (before.has_machines and not self._sees(scope)),
            marked=before.marked or self._any_in(traces.marked, scope),
            confirmed=infra_id in self._ownership.confirmed,
            hosted=before.hosted or any(map(self._shows_hosting, traces.members)),
            uuid=self._ownership.uuids.get(infra_id, ""),
        )

    def _any_in(self, resources: list[Resource], scope: str) -> bool:
        return any(resource.account == self._accounts[scope].name for resource in resources)

    def _shows_hosting(self, resource: Resource) -> bool:
        marks = self._ownership.marks.get(resource.key)
        return Flag.HOSTED in resource.flags or bool(marks and marks.hosted)

    def _blind_spot(self, accounts: list[AccountView]) -> str:
        groups = {account.group for account in accounts if account.group}
        for scope, where in self._blind.items():
            if self._accounts[scope] in accounts or self._accounts[scope].group in groups:
                return where
        return ""

    def _elsewhere(self, records: Mapping[str, ClusterRecord]) -> str:
        if any(record.hosted for record in records.values()):
            return "it has a hosted control plane"
        for scope, record in records.items():
            if record.has_machines and scope not in self._accounts:
                return f"it was last seen with machines in {scope}, which this run does not scan"
        homes = [self._accounts[scope] for scope, one in records.items() if one.marked and scope in self._accounts]
        if not homes:
            return "nothing that it owns by tag or name was ever seen here"
        if not any(account.infer for account in homes):
            return f"{homes[0].name} hosts other accounts' machines or has 'infer: false'"
        return ""

    def _earlier(self, resource: Resource) -> ResourceRecord | None:
        return self._history.resources.get(self._graph.scope(resource), {}).get(resource.identity)

    def _is_new(self, member: Resource, infra_id: str) -> bool:
        earlier = self._earlier(member)
        return earlier is None or infra_id not in earlier.member_of

    def _born(self, resource: Resource) -> datetime:
        return resource.created or self._records[self._graph.scope(resource)][resource.identity].first_seen
