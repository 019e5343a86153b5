"""How much of each limit is taken, and how much of that by leaks."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from auditor.model import GLOBAL, Inventory, Plan, Quota, Resource


@dataclass(frozen=True, slots=True)
class QuotaUse:
    quota: Quota
    used: float
    leaked: float

    @property
    def used_share(self) -> float:
        return self.used / self.quota.limit

    @property
    def leaked_share(self) -> float:
        return self.leaked / self.quota.limit

    @property
    def sentence(self) -> str:
        where = "" if self.quota.region == GLOBAL else f" in {self.quota.region}"
        return f"leaks hold {self.leaked:,.0f} of {self.quota.limit:,.0f} {self.quota.name}{where}"


def quota_usage(inventory: Inventory, plan: Plan, deleted: Collection[str] = ()) -> list[QuotaUse]:
    """Every quota that has a limit, the most leaked first. `deleted` holds keys of resources that went since."""
    leaks = {entry.resource.key for entry in plan.entries}
    gone = set(deleted)
    limited = {kind for quota in inventory.quotas for kind in quota.kinds}
    places: dict[tuple[str, str, str], list[Resource]] = defaultdict(list)
    for resource in inventory.resources:
        if resource.kind in limited:
            for region in {resource.region, GLOBAL}:
                places[resource.account, region, resource.kind].append(resource)
    uses = []
    for quota in inventory.quotas:
        if quota.limit <= 0:
            continue
        amounts = {
            resource.key: float(resource.data.get(quota.measure) or 0) if quota.measure else 1.0
            for kind in quota.kinds
            for resource in places[quota.account, quota.region, kind]
        }
        freed = sum(amount for key, amount in amounts.items() if key in gone)
        leaked = sum(amount for key, amount in amounts.items() if key in leaks and key not in gone)
        used = sum(amounts.values()) if quota.used is None else quota.used
        uses.append(QuotaUse(quota, max(used - freed, leaked), leaked))
    return sorted(uses, key=lambda use: (-use.leaked_share, -use.used_share))
