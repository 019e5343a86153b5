"""Networks and what lives in them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.clouds.base import Family, Role
from auditor.clouds.gcp import apis
from auditor.clouds.gcp.compute import Facts, by_name, compute_kind, index
from auditor.clouds.gcp.naming import BALANCER_NAME, NODE_TAG, generated, origin
from auditor.clouds.gcp.paths import Item, last, path_of
from auditor.clouds.links import inside, part_of, relied_on_by, used_by, uses
from auditor.clouds.listing import Listing
from auditor.model import Flag

if TYPE_CHECKING:
    from auditor.clouds.gcp.session import Session

_UPDATE_POLICY = ("compute.networks.updatePolicy",)


def _network(session: Session, listing: Listing, item: Item) -> Facts:
    description = item.get("description", "")
    # Filestore's own peering ends with its last instance.
    peers = [
        path_of(peering.get("network")) or peering["name"]
        for peering in item.get("peerings", ())
        if peering.get("state") == "ACTIVE" and not peering["name"].startswith("filestore-peer-")
    ]
    return {
        "mentions": [description] if description.startswith("capg-cluster-") and " " not in description else [],
        "flags": [Flag.DEFAULT] if item["name"] == "default" else [],
        "hold": f"it is peered with {peers[0]}" if peers else "",
    }


def _subnetwork(session: Session, listing: Listing, item: Item) -> Facts:
    network = path_of(item["network"])
    namesakes = index(session, listing, apis.NETWORKS, by_name).get(item["name"], ())
    automatic = any(one.get("autoCreateSubnetworks") and path_of(one["selfLink"]) == network for one in namesakes)
    return {
        "links": [(part_of if automatic else inside)("network", network)],
        "flags": [Flag.DEFAULT] if item["name"] == last(network) == "default" else [],
    }


def _selectors(instance: Item) -> list[str]:
    """Each way in which a firewall rule can apply to it, as "NETWORK TARGET"; no target means all."""
    accounts = [account["email"] for account in instance.get("serviceAccounts", ())]
    targets = ["", *instance.get("tags", {}).get("items", ()), *accounts]
    return [f"{path_of(nic.get('network'))} {one}" for nic in instance.get("networkInterfaces", ()) for one in targets]


def _firewall(session: Session, listing: Listing, item: Item) -> Facts:
    network, tags = path_of(item["network"]), item.get("targetTags", [])
    machines = index(session, listing, apis.INSTANCES, _selectors)
    served = [
        one for tag in tags or item.get("targetServiceAccounts") or [""] for one in machines.get(f"{network} {tag}", ())
    ]
    balancer = BALANCER_NAME.search(item["name"])
    rules = index(session, listing, apis.RULES, by_name).get(balancer[0], ()) if balancer else ()
    # The machines behind such a tag may be in another project of a shared VPC, where no link reaches.
    clusters = tuple(f"{node[1]}-" for node in map(NODE_TAG.fullmatch, tags) if node)
    others = [tag for tag in tags if clusters and not tag.startswith(clusters)]
    default = last(network) == "default" and item["name"].startswith("default-allow-")
    return {
        "links": [
            inside("network", network),
            *(relied_on_by("instance", path_of(machine["selfLink"])) for machine in served),
            *(used_by("forwarding-rule", path_of(rule["selfLink"])) for rule in rules),
        ],
        "mentions": tags,
        "flags": [*origin(generated(item)), *([Flag.DEFAULT] if default else [])],
        "hold": f"it also applies to machines tagged {others[0]}" if others else "",
    }


def _router(session: Session, listing: Listing, item: Item) -> Facts:
    nats = item.get("nats", ())
    return {
        "links": [
            inside("network", path_of(item["network"])),
            *(uses("subnetwork", path_of(subnet["name"])) for nat in nats for subnet in nat.get("subnetworks", ())),
            *(uses("address", path_of(ip)) for nat in nats for ip in nat.get("natIps", ())),
        ]
    }


def _route(session: Session, listing: Listing, item: Item) -> Facts:
    next_hop = uses("forwarding-rule", path_of(item.get("nextHopIlb")))
    return {"links": [inside("network", path_of(item["network"])), next_hop]}


def _is_googles(session: Session, listing: Listing, route: Item) -> bool:
    """Routes that come and go with a network, a subnetwork or a peering."""
    automatic = any(route.get(hop) for hop in ("nextHopNetwork", "nextHopPeering", "nextHopHub"))
    return automatic or route["name"].startswith("default-route-")


KINDS = (
    compute_kind(
        apis.FIREWALLS,
        _firewall,
        name="firewall",
        family=Family.FIREWALL,
        free=True,
        uses=("network",),
        owned_by_users=("forwarding-rule",),
        also_writes=_UPDATE_POLICY,
    ),
    compute_kind(
        apis.ROUTERS,
        _router,
        name="router",
        family=Family.NETWORK,
        role=Role.WAY_OUT,
        free=True,
        uses=("network", "subnetwork", "address"),
    ),
    compute_kind(
        apis.ROUTES,
        _route,
        omit=_is_googles,
        name="route",
        family=Family.NETWORK,
        role=Role.WAY_OUT,
        free=True,
        uses=("network", "forwarding-rule"),
        also_writes=_UPDATE_POLICY,
    ),
    compute_kind(
        apis.SUBNETWORKS,
        _subnetwork,
        name="subnetwork",
        family=Family.NETWORK,
        role=Role.NETWORK,
        free=True,
        uses=("network",),
    ),
    compute_kind(apis.NETWORKS, _network, name="network", family=Family.NETWORK, role=Role.NETWORK, free=True),
)
