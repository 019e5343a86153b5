"""The parts of load balancers. Most carry neither a label nor their cluster's name, so links say whose they are."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.clouds.base import Family
from auditor.clouds.gcp import apis
from auditor.clouds.gcp.compute import Facts, by_name, compute_kind, index
from auditor.clouds.gcp.machines import check_kind, manager_of
from auditor.clouds.gcp.naming import BALANCER_NAME, generated, origin, placement
from auditor.clouds.gcp.paths import Item, collection_of, last, path_of
from auditor.clouds.links import attached, part_of, used_by, uses
from auditor.clouds.listing import Listing
from auditor.model import Flag, Link

if TYPE_CHECKING:
    from auditor.clouds.gcp.session import Session

_TARGETS = {"backendServices": "backend-service", "targetPools": "target-pool", "targetTcpProxies": "target-tcp-proxy"}
_ADDRESS_USERS = {"forwardingRules": "forwarding-rule", "instances": "instance", "routers": "router"}
_CHECKS = ("health-check", "http-health-check")
_PLACES = ("network", "subnetwork")


def endpoint_of(item: Item) -> tuple[str]:
    """The alias of an address's or a forwarding rule's IP. An internal one means something only in its network."""
    ip = (item.get("IPAddress") or item.get("address") or "").partition("/")[0]
    internal = (item.get("loadBalancingScheme") or item.get("addressType") or "").startswith("INTERNAL")
    if not internal:
        return (ip,)
    return (f"{path_of(item['network'])}/{ip}" if ip and item.get("network") else "",)


def _its_firewall(session: Session, listing: Listing, item: Item) -> list[Link]:
    """For a part that nothing else ties to a cluster: its Service's firewall rule names the nodes."""
    if not BALANCER_NAME.fullmatch(item["name"]):
        return []
    rules = index(session, listing, apis.FIREWALLS, by_name).get(f"k8s-fw-{item['name']}", ())
    return [uses("firewall", path_of(rule["selfLink"])) for rule in rules]


def _checks(item: Item) -> list[Link]:
    return [uses(check_kind(url), path_of(url)) for url in item.get("healthChecks", ())]


def _rule(session: Session, listing: Listing, item: Item) -> Facts:
    target = path_of(item.get("backendService") or item.get("target"))
    kind = _TARGETS.get(collection_of(target))
    return {
        "links": [uses(kind, target), *placement(item, has_backends=True)] if kind else placement(item),
        "flags": origin(generated(item)),
        "aliases": endpoint_of(item),
        "usage": [("forwarding-rule", 1)],
    }


def _service(session: Session, listing: Listing, item: Item) -> Facts:
    groups = [
        uses("managed-instance-group", manager)
        if (manager := manager_of(session, listing, backend["group"]))
        else uses("instance-group", path_of(backend["group"]))
        for backend in item.get("backends", ())
    ]
    backends = groups or _its_firewall(session, listing, item)
    return {"links": [*backends, *_checks(item), *placement(item, bool(backends))], "flags": origin(generated(item))}


def _pool(session: Session, listing: Listing, item: Item) -> Facts:
    members = item.get("instances", ())
    return {
        "links": [
            *([attached("instance", path_of(url)) for url in members] or _its_firewall(session, listing, item)),
            *_checks(item),
            uses("target-pool", path_of(item.get("backupPool"))),
        ],
        # A pool goes on naming instances that are gone.
        "mentions": map(last, members) if generated(item) else (),
        "flags": origin(generated(item)),
    }


def _checks_of(item: Item) -> list[str]:
    return [path_of(url) for url in item.get("healthChecks", ())]


def _check(session: Session, listing: Listing, item: Item) -> Facts:
    path = path_of(item["selfLink"])
    used = any(path in index(session, listing, users, _checks_of) for users in (apis.SERVICES, apis.POOLS))
    return {"links": [] if used else _its_firewall(session, listing, item), "flags": origin(generated(item))}


def _address(session: Session, listing: Listing, item: Item) -> Facts:
    users = [(_ADDRESS_USERS.get(collection_of(url), ""), path_of(url)) for url in item.get("users", ())]
    external = item.get("addressType", "EXTERNAL") == "EXTERNAL"
    idle = external and not users and item.get("status") == "RESERVED"
    link = part_of if item.get("purpose") == "NAT_AUTO" else used_by
    links = [link(kind, user) for kind, user in users if kind]
    billed = external and not any(kind == "forwarding-rule" for kind, _ in users)
    return {
        "links": [*(links if users else _its_firewall(session, listing, item)), *placement(item)],
        "flags": [*origin(generated(item)), *([Flag.IDLE] if idle else [])],
        "hold": next((f"{user or 'a service'} uses it" for kind, user in users if not kind), ""),
        "aliases": endpoint_of(item),
        "usage": [("address/idle" if idle else "address/in-use", 1)] if billed else (),
        "data": {"external": int(external), "internal": int(not external)},
    }


def _attachment(session: Session, listing: Listing, item: Item) -> Facts:
    rule = path_of(item.get("targetService") or item.get("producerForwardingRule"))
    subnets = [uses("subnetwork", path_of(url)) for url in item.get("natSubnets", ())]
    return {"links": [uses("forwarding-rule", rule), *subnets]}


KINDS = (
    compute_kind(
        apis.ATTACHMENTS,
        _attachment,
        name="service-attachment",
        family=Family.BALANCER,
        free=True,
        uses=("forwarding-rule", "subnetwork"),
    ),
    compute_kind(
        apis.RULES,
        _rule,
        name="forwarding-rule",
        family=Family.BALANCER,
        taggable=True,
        uses=(*_TARGETS.values(), *_PLACES, "address", "firewall"),
        owned_by_targets=tuple(_TARGETS.values()),
        also_writes=apis.RULES.permissions("pscDelete"),
    ),
    compute_kind(
        apis.PROXIES,
        lambda session, listing, item: {"links": [uses("backend-service", path_of(item.get("service")))]},
        name="target-tcp-proxy",
        family=Family.BALANCER,
        free=True,
        uses=("backend-service",),
    ),
    compute_kind(
        apis.POOLS,
        _pool,
        name="target-pool",
        family=Family.BALANCER,
        free=True,
        uses=("instance", "target-pool", "firewall", *_CHECKS),
        owned_by_targets=("instance", "firewall"),
    ),
    compute_kind(
        apis.SERVICES,
        _service,
        name="backend-service",
        family=Family.BALANCER,
        free=True,
        uses=("instance-group", "managed-instance-group", "firewall", *_CHECKS, *_PLACES),
        owned_by_targets=("instance-group", "managed-instance-group", "firewall"),
    ),
    *(
        compute_kind(
            collection,
            _check,
            name=name,
            family=Family.BALANCER,
            free=True,
            uses=("firewall",),
            owned_by_targets=("firewall",),
            owned_by_users=("backend-service", "target-pool", "managed-instance-group"),
        )
        for name, collection in zip(_CHECKS, (apis.CHECKS, apis.HTTP_CHECKS), strict=True)
    ),
    compute_kind(
        apis.ADDRESSES,
        _address,
        name="address",
        family=Family.ADDRESS,
        taggable=True,
        uses=("firewall", "router", *_PLACES),
        owned_by_targets=("firewall",),
        owned_by_users=tuple(_ADDRESS_USERS.values()),
        also_writes=apis.ADDRESSES.permissions("deleteInternal"),
    ),
)
