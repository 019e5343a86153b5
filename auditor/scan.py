"""Lists every (account, region, kind) once, concurrently. What cannot be listed becomes a gap."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any, TypeVar

from auditor.clouds import get_cloud
from auditor.clouds.account import Account
from auditor.clouds.base import Kind, Role
from auditor.clouds.calls import Caller
from auditor.clouds.errors import CloudError, Denied, Gone, NotOffered, OutOfTime, as_cloud_error
from auditor.clouds.listing import Listing, Memo
from auditor.errors import suggestion
from auditor.graph import kind_of
from auditor.model import GLOBAL, AccountView, Gap, Inventory, Quota, Resource
from auditor.progress import Progress
from auditor.runtime import Deadline, Runtime

T = TypeVar("T")
R = TypeVar("R")

WORKERS = 48
LONE_SCAN_SECONDS = 2700


@dataclass(frozen=True)
class Connection:
    account: Account
    view: AccountView
    session: Any = None  # None when the account was refused
    enabled_regions: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()


@dataclass
class _Findings:
    resources: list[Resource] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    quotas: list[Quota] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def scan_account(account: Account, runtime: Runtime | None = None) -> Inventory:
    runtime = runtime or Runtime()
    return Scanner([account], runtime, Deadline(runtime, LONE_SCAN_SECONDS), Progress()).scan(quotas=True)


def connect(account: Account, runtime: Runtime, deadline: Deadline) -> Connection:
    view = AccountView(account.name, account.cloud, account.id, (), account.collect, account.infer, account.group)

    def refused(cause: str, remedy: str) -> Connection:
        gap = Gap(account.name, GLOBAL, "", cause, remedy)
        return Connection(account, replace(view, refused=cause), gaps=(gap,))

    try:
        session = get_cloud(account.cloud).connect(account, Caller(runtime, deadline, account.rate_share))
        identity = session.identify()
    except Exception as fault:
        error = as_cloud_error(fault)
        permission = error.permission if isinstance(error, Denied) else ""
        return refused(
            str(error), f"grant {permission}" if permission else "check the account's credentials and endpoint"
        )
    if account.id and identity.id != account.id:
        cause = f"the credentials resolve to {identity.id}, not to the configured id {account.id}"
        return refused(cause, "correct the account's 'id' or 'profile'")
    enabled = tuple(region for region in identity.regions if region not in account.skip_regions)
    regions = tuple(region for region in enabled if region in account.regions or not account.regions)
    gaps = tuple(
        Gap(account.name, region, "", f"{region} is not enabled{suggestion(region, enabled)}", "correct 'regions'")
        for region in account.regions
        if region not in (*identity.regions, *account.skip_regions, GLOBAL)
    )
    infer = account.infer and not identity.hosts_others
    view = replace(view, id=identity.id, regions=regions, infer=infer, skip_kinds=account.skip_kinds)
    return Connection(account, view, session, enabled, gaps)


class Scanner:
    """Connects once, and scans as often as it is asked to."""

    def __init__(self, accounts: Sequence[Account], runtime: Runtime, deadline: Deadline, progress: Progress) -> None:
        self._runtime, self._progress = runtime, progress
        connections = self._each("Connecting", lambda account: connect(account, runtime, deadline), accounts)
        self.connections = {connection.view.name: connection for connection in connections}

    def scan(self, names: Collection[str] | None = None, quotas: bool = False) -> Inventory:
        taken = self._runtime.now()
        chosen = [one for name, one in self.connections.items() if names is None or name in names]
        # Accounts take turns, so that one account's rate limit does not tie up every worker.
        turns = zip_longest(*(self._jobs(one, quotas) for one in chosen if one.session is not None))
        found = self._each("Scanning", lambda job: job(), [job for job in chain.from_iterable(turns) if job])
        resources = {resource.key: resource for one in found for resource in one.resources}
        return Inventory(
            taken=taken,
            accounts=tuple(one.view for one in chosen),
            resources=tuple(resources.values()),
            gaps=tuple(dict.fromkeys(chain(*(one.gaps for one in chosen), *(one.gaps for one in found)))),
            quotas=tuple(quota for one in found for quota in one.quotas),
            notes=tuple(dict.fromkeys(note for one in found for note in one.notes)),
        )

    def reread(self, inventory: Inventory, resources: Sequence[Resource]) -> Inventory:
        """Ask the owning service about each of `resources` again."""
        fresh = dict(zip((one.key for one in resources), self._each("Checking", self._reread, resources), strict=True))
        unread = [(one, error) for one, error in fresh.values() if one and error]
        gaps = {(one.account, one.region, one.kind): self._gap(one, error) for one, error in unread}
        kept = (fresh.get(one.key, (one, None))[0] for one in inventory.resources)
        return replace(inventory, resources=tuple(filter(None, kept)), gaps=(*inventory.gaps, *gaps.values()))

    def _reread(self, resource: Resource) -> tuple[Resource | None, CloudError | None]:
        reread = kind_of(resource).reread
        try:
            fresh = reread(self.connections[resource.account].session, resource) if reread else resource
        except Gone:
            return None, None
        except Exception as fault:
            error = as_cloud_error(fault)
            return replace(resource, tags_error=str(error)), error
        return fresh, CloudError(fresh.tags_error) if fresh.tags_error else None

    @staticmethod
    def _gap(resource: Resource, error: CloudError) -> Gap:
        cause = f"{resource.label} could not be read again: {error}"
        return Gap(resource.account, resource.region, resource.kind, cause, _remedy(kind_of(resource), "", error), True)

    def _jobs(self, connection: Connection, quotas: bool) -> Iterable[Callable[[], _Findings]]:
        cloud, view, memo = get_cloud(connection.view.cloud), connection.view, Memo()

        def job(read: Callable[[Connection, Listing], _Findings], region: str, kind: str) -> Callable[[], _Findings]:
            return lambda: read(connection, Listing(view, region, kind, self._runtime, memo))

        for kind in cloud.kinds:
            if kind.name not in connection.account.skip_kinds:
                regions = connection.enabled_regions if kind.role is Role.MACHINE else view.regions
                yield from (job(_list, region, kind.name) for region in (regions if kind.regional else [GLOBAL]))
        if quotas and cloud.quotas:
            yield from (job(_quotas, region, "") for region in dict.fromkeys((*view.regions, GLOBAL)))

    def _each(self, stage: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        results = []
        with self._runtime.pool(WORKERS) as pool:
            for result in pool.map(work, items):
                results.append(result)
                self._progress.update(stage, len(results), len(items))
        return results


def _list(connection: Connection, listing: Listing) -> _Findings:
    view, found = connection.view, _Findings()
    kind = get_cloud(view.cloud).kind[listing.kind]
    try:
        for resource in kind.list(connection.session, listing):
            found.resources.append(resource)
    except NotOffered as absent:
        found.notes.append(f"{view.name}: {kind.name} is not offered in {listing.region}: {absent}")
    except Exception as fault:
        listing.partial(as_cloud_error(fault))
    for region, error in listing.missed:
        known = region in connection.enabled_regions
        if region in connection.account.skip_regions or (
            known and not view.covers(region) and kind.role is not Role.MACHINE
        ):
            continue
        where = region if known else GLOBAL
        found.gaps.append(Gap(view.name, where, kind.name, str(error), _remedy(kind, where, error)))
    if unread := [resource for resource in found.resources if resource.tags_error]:
        others = f" and {len(unread) - 1} more" if unread[1:] else ""
        cause = f"the tags of {unread[0].label}{others} could not be read: {unread[0].tags_error}"
        found.gaps.append(Gap(view.name, listing.region, kind.name, cause, _remedy(kind, "", Denied("")), True))
    return found


def _quotas(connection: Connection, listing: Listing) -> _Findings:
    found, read = _Findings(), get_cloud(connection.view.cloud).quotas
    try:
        for quota in read(connection.session, listing) if read else ():
            found.quotas.append(quota)
    except Exception as error:
        listing.partial(as_cloud_error(error))
    name = connection.view.name
    found.notes += [f"{name}: a quota in {region} could not be read: {error}" for region, error in listing.missed]
    return found


def _remedy(kind: Kind[Any], region: str, error: CloudError) -> str:
    if isinstance(error, Denied):
        first = f"grant {error.permission or ', '.join(kind.read_permissions) or 'read access'}"
    elif isinstance(error, OutOfTime):
        first = "raise limits.deadline"
    else:
        first = f"run again once it answers (it takes {', '.join(kind.read_permissions) or 'read access'})"
    skips = [f"{region} to skip_regions"] * (region not in ("", GLOBAL))
    skips += [f"{kind.name} to skip_kinds"] * (kind.role is not Role.MACHINE)
    return f"{first}, or add {' or '.join(skips)}" if skips else first
