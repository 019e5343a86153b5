"""The Compute quotas that leaks exhaust."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from auditor.clouds.listing import Listing
from auditor.model import GLOBAL, Quota

if TYPE_CHECKING:
    from auditor.clouds.gcp.session import Session

# Each metric's name, kind, and the measure where it is not a count.
_PROJECT_WIDE = {
    "NETWORKS": ("networks", "network", ""),
    "SUBNETWORKS": ("subnetworks", "subnetwork", ""),
    "FIREWALLS": ("firewall rules", "firewall", ""),
    "ROUTERS": ("routers", "router", ""),
    "ROUTES": ("routes", "route", ""),
    "FORWARDING_RULES": ("forwarding rules", "forwarding-rule", ""),
    "BACKEND_SERVICES": ("backend services", "backend-service", ""),
    "HEALTH_CHECKS": ("health checks", "health-check", ""),
    "TARGET_POOLS": ("target pools", "target-pool", ""),
    "TARGET_TCP_PROXIES": ("target TCP proxies", "target-tcp-proxy", ""),
    "IMAGES": ("images", "image", ""),
    "SNAPSHOTS": ("snapshots", "snapshot", ""),
    "CPUS_ALL_REGIONS": ("CPUs", "instance", "cpus"),
}
_REGIONAL = {
    "INSTANCES": ("instances", "instance", ""),
    "CPUS": ("CPUs", "instance", "cpus"),
    "INSTANCE_GROUPS": ("instance groups", "instance-group", ""),
    "SSD_TOTAL_GB": ("GB of SSD disks", "disk", "ssd_gb"),
    "DISKS_TOTAL_GB": ("GB of standard disks", "disk", "standard_gb"),
    "STATIC_ADDRESSES": ("static addresses", "address", "external"),
    "INTERNAL_ADDRESSES": ("internal addresses", "address", "internal"),
}
# A fixed limit, which counts a principal once for each binding that it is in.
_POLICY_MEMBERS = 1500


def quotas(session: Session, listing: Listing) -> Iterator[Quota]:
    account, region = listing.account.name, listing.region
    if region == GLOBAL:
        name = "policy memberships"
        yield Quota(account, region, name, _POLICY_MEMBERS, ("policy-binding",), measure="memberships")
        owners = [session.call("compute_v1.Projects", "get", "compute.projects.get", project=session.project)]
    else:
        owners = [one for one in listing.memo.once("regions", session.read_regions) if one["name"] == region]
    metrics = _PROJECT_WIDE if region == GLOBAL else _REGIONAL
    for quota in (quota for owner in owners for quota in owner.get("quotas", ()) if quota.get("metric") in metrics):
        name, kind, measure = metrics[quota["metric"]]
        yield Quota(account, region, name, quota.get("limit", 0), (kind,), quota.get("usage", 0), measure)
