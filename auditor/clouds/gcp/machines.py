"""Instances, and the groups that hold or make them."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from auditor.clouds.base import Family, Role
from auditor.clouds.errors import CloudError, Gone
from auditor.clouds.gcp import apis
from auditor.clouds.gcp.compute import Facts, ask, compute_kind, index
from auditor.clouds.gcp.naming import placement
from auditor.clouds.gcp.paths import Item, last, path_of, scope_of
from auditor.clouds.links import attached, has_part, inside, uses
from auditor.clouds.listing import Listing
from auditor.model import Flag, Resource

if TYPE_CHECKING:
    from auditor.clouds.gcp.session import Session

# TERMINATED is Compute's word for stopped: such a machine still exists, and only its disks cost money.
_STOPPED = {"TERMINATED", "STOPPED", "SUSPENDED"}
_CUSTOM = re.compile(r"(?:(\w+)-)?custom-(\d+)-(\d+)")
_PREDEFINED = re.compile(r"(\w+)-(standard|highmem|highcpu)-(\d+)")
_GIB_A_CPU = {  # standard, highmem, highcpu
    "n1": (3.75, 6.5, 0.9),
    **dict.fromkeys(("e2", "n2", "n2d", "t2a", "t2d", "c2"), (4, 8, 1)),
    **dict.fromkeys(("n4", "c2d", "c3", "c3d", "c4a"), (4, 8, 2)),
}


def machine_usage(machine_type: str) -> list[tuple[str, float]]:
    """Compute bills a machine's CPUs and memory by its series. An unknown shape is left for the config to price."""
    if shape := _CUSTOM.fullmatch(machine_type):
        series = f"{shape[1] or 'n1'}/custom"
        return [(f"cpu/{series}", int(shape[2])), (f"ram/{series}", int(shape[3]) / 1024)]
    if (shape := _PREDEFINED.fullmatch(machine_type)) and shape[1] in _GIB_A_CPU:
        gib = _GIB_A_CPU[shape[1]][("standard", "highmem", "highcpu").index(shape[2])]
        return [(f"cpu/{shape[1]}", int(shape[3])), (f"ram/{shape[1]}", int(shape[3]) * gib)]
    return [(f"instance/{machine_type}", 1)]


def _instance(session: Session, listing: Listing, item: Item) -> Facts:
    usage = machine_usage(last(item.get("machineType")))
    running = item.get("status") not in _STOPPED
    cpus = sum(count for name, count in usage if name.startswith("cpu/"))
    if item.get("scheduling", {}).get("preemptible"):
        usage = [(f"spot-{name}", count) for name, count in usage]
    usage += [
        (f"gpu/{last(gpu['acceleratorType'])}", gpu["acceleratorCount"]) for gpu in item.get("guestAccelerators", ())
    ]
    interfaces = item.get("networkInterfaces", ())
    return {
        "links": [
            *(inside(kind, path_of(nic.get(kind))) for nic in interfaces for kind in ("network", "subnetwork")),
            *(
                (has_part if disk.get("autoDelete") else uses)("disk", path_of(disk.get("source")))
                for disk in item.get("disks", ())
            ),
            *(uses("service-account", account["email"]) for account in item.get("serviceAccounts", ())),
        ],
        "flags": [Flag.PROTECTED] if item.get("deletionProtection") else [],
        "usage": usage if running else (),
        "data": {"cpus": cpus if running else 0},
    }


def _manager(session: Session, listing: Listing, item: Item) -> Facts:
    try:
        pages = ask(session, apis.MANAGERS, item["selfLink"], "list_managed_instances", "list")
        machines = [path_of(one.get("instance")) for page in pages for one in page.get("managedInstances", ())]
        hold = ""
    except Gone:
        machines, hold = [], "it vanished while it was being listed"
    except CloudError as error:
        listing.partial(error)
        machines, hold = [], "its instances could not be listed"
    templates = [version.get("instanceTemplate") for version in (item, *item.get("versions", ()))]
    groups = index(session, listing, apis.GROUPS, _its_path).get(path_of(item.get("instanceGroup")), ())
    return {
        # Deleting the manager deletes its instances, so they are parts: one that has to stay keeps it.
        "links": [
            *(link("instance", machine) for machine in machines for link in (uses, has_part)),
            *(link for group in groups for link in placement(group, has_backends=True)),
            *(uses("instance-template", path_of(template)) for template in templates),
            *(uses("target-pool", path_of(pool)) for pool in item.get("targetPools", ())),
            *(uses(check_kind(url), url) for url in map(_healing_check, item.get("autoHealingPolicies", ()))),
        ],
        "hold": hold,
    }


def _healing_check(policy: Item) -> str:
    return path_of(policy.get("healthCheck"))


def check_kind(url: str) -> str:
    return "http-health-check" if "/httpHealthChecks/" in url else "health-check"


def _its_path(item: Item) -> tuple[str]:
    return (path_of(item["selfLink"]),)


def _its_group(manager: Item) -> tuple[str]:
    return (path_of(manager.get("instanceGroup")),)


def manager_of(session: Session, listing: Listing, group: str) -> str:
    """A managed group is listed twice by Compute, and once here: as its manager."""
    managers = index(session, listing, apis.MANAGERS, _its_group).get(path_of(group))
    return path_of(managers[0]["selfLink"]) if managers else ""


def _is_managed(session: Session, listing: Listing, group: Item) -> bool:
    return scope_of(group["selfLink"])[0] == "regions" or bool(manager_of(session, listing, group["selfLink"]))


def _with_members(session: Session, group: Resource) -> Resource:
    """One call a group, so only for the doomed: a member that stays holds its group."""
    everyone = {"instance_groups_list_instances_request_resource": {"instance_state": "ALL"}}
    pages = ask(session, apis.GROUPS, group.data["path"], "list_instances", "list", **everyone)
    members = [attached("instance", path_of(one["instance"])) for page in pages for one in page.get("items", ())]
    return replace(group, links=tuple(dict.fromkeys([*group.links, *members])))


KINDS = (
    compute_kind(
        apis.INSTANCES,
        _instance,
        name="instance",
        family=Family.COMPUTE,
        role=Role.MACHINE,
        taggable=True,
        uses=(
            "network",
            "subnetwork",
            "disk",
            "service-account",
            "address",
            "firewall",
            "target-pool",
            "instance-group",
            "managed-instance-group",
        ),
    ),
    compute_kind(
        apis.MANAGERS,
        _manager,
        name="managed-instance-group",
        family=Family.MACHINE_GROUP,
        role=Role.MANAGER,
        free=True,
        uses=(
            "instance",
            "instance-template",
            "instance-group",
            "target-pool",
            "health-check",
            "http-health-check",
            "network",
            "subnetwork",
        ),
        also_writes=("compute.instanceGroups.delete",),
    ),
    compute_kind(
        apis.AUTOSCALERS,
        lambda session, listing, item: {"links": [uses("managed-instance-group", path_of(item.get("target")))]},
        name="autoscaler",
        family=Family.MACHINE_GROUP,
        free=True,
        uses=("managed-instance-group",),
        owned_by_targets=("managed-instance-group",),
    ),
    compute_kind(
        apis.TEMPLATES,
        lambda session, listing, item: {},
        name="instance-template",
        family=Family.MACHINE_GROUP,
        free=True,
    ),
    compute_kind(
        apis.GROUPS,
        lambda session, listing, item: {"links": placement(item)},
        omit=_is_managed,
        name="instance-group",
        family=Family.MACHINE_GROUP,
        free=True,
        reread=_with_members,
        uses=("network", "subnetwork", "instance"),
    ),
)
