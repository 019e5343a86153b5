"""Neutron's networks, subnets and security groups."""

from auditor.clouds.base import Family, Role
from auditor.clouds.links import relies_on
from auditor.clouds.openstack.declare import declare, neutron_untag
from auditor.clouds.openstack.naming import controller_description
from auditor.clouds.openstack.ports import in_network, is_open, is_open_network, ports_holding
from auditor.clouds.openstack.services import NETWORKS, SECURITY_GROUPS, SUBNETS, Item
from auditor.clouds.openstack.view import View
from auditor.model import Flag, Resource

_OPEN = "other projects can use it"


def _network(view: View, network: Item) -> Resource:
    return view.resource(network, hold=_OPEN if is_open(network) else "")


def _subnet(view: View, subnet: Item) -> Resource:
    view.own(NETWORKS)  # without them, a subnet that is open to all would pass for private
    return view.resource(
        subnet,
        links=[in_network(view, subnet["network_id"])],
        hold=_OPEN if is_open_network(view, subnet["network_id"]) else "",
    )


def _security_group(view: View, group: Item) -> Resource:
    # Deleting a group silently deletes the rules of other groups that name it.
    named = {rule.get("remote_group_id") or "" for rule in group["security_group_rules"]} - {group["id"]}
    return view.resource(
        group,
        mentions=[controller_description("security-group", group)],
        links=[relies_on("security-group", id) for id in sorted(named)],
        flags=[Flag.DEFAULT] if group["name"] == "default" else [],
        hold=_OPEN if group.get("shared") else "",
    )


KINDS = (
    declare(
        "network",
        NETWORKS,
        _network,
        holders=lambda api, network: ports_holding(api, "network_id", network.id, network_id=network.id),
        untag=neutron_untag(NETWORKS),
        family=Family.NETWORK,
        role=Role.NETWORK,
        free=True,
        write_permissions=("delete_network", "delete_network:tags"),
    ),
    declare(
        "subnet",
        SUBNETS,
        _subnet,
        holders=lambda api, subnet: ports_holding(api, "fixed_ips", subnet.id, fixed_ips=f"subnet_id={subnet.id}"),
        family=Family.NETWORK,
        role=Role.NETWORK,
        free=True,
        uses=("network",),
    ),
    declare(
        "security-group",
        SECURITY_GROUPS,
        _security_group,
        holders=lambda api, group: ports_holding(api, "security_groups", group.id, security_groups=group.id),
        family=Family.FIREWALL,
        free=True,
        uses=("security-group",),
    ),
)
