"""Network interfaces and Elastic IPs."""

import re

from auditor.clouds.aws.kinds.balancers import BALANCER_KINDS
from auditor.clouds.aws.kinds.declare import Fields, Source, declare
from auditor.clouds.aws.session import Api, Item
from auditor.clouds.aws.tags import flags_if
from auditor.clouds.base import Family
from auditor.clouds.links import inside, part_of, used_by, uses
from auditor.model import Flag, Link, Resource

_USER_MADE_TYPES = ("interface", "efa", "efa-only")
# The description that AWS gives a managed interface is all that it tells of its parent.
_PARENTS = {
    "network-load-balancer": re.compile(r"ELB (net/[\w-]+/\w+)"),
    "application-load-balancer": re.compile(r"ELB (app/[\w-]+/\w+)"),
    "classic-load-balancer": re.compile(r"ELB ([\w-]+)"),
    "nat-gateway": re.compile(r"Interface for NAT Gateway (nat-\w+)"),
    "vpc-endpoint": re.compile(r"VPC Endpoint Interface (vpce-\w+)"),
    "mount-target": re.compile(r"(?:EFS mount target for fs-\w+ \(|Mount target )(fsmt-\w+).*"),
}


def _interface(item: Item, api: Api) -> Fields:
    """An instance tells the links to its own interfaces, so that none is recorded from one that is gone."""
    account, attachment = api.session.account_id, item.get("Attachment") or {}
    managed = item.get("RequesterManaged") or (item.get("InterfaceType") or "interface") not in _USER_MADE_TYPES
    ours = item.get("OwnerId", account) == account
    parents = _parents(item.get("Description") or "", api) if managed and ours else []
    on_our_instance = attachment.get("InstanceId") and attachment.get("InstanceOwnerId", account) == account
    serves_another = managed or attachment.get("Status") in ("attaching", "attached")
    stranger = not ours or (serves_another and not parents and not on_our_instance)
    return {
        "links": [
            inside("subnet", item.get("SubnetId", "")),
            *(uses("security-group", group["GroupId"]) for group in item.get("Groups", ())),
            *parents,
        ],
        "flags": flags_if({Flag.STRANGER: stranger}),
    }


def _parents(description: str, api: Api) -> list[Link]:
    session = api.session
    arn = f"arn:{session.partition.name}:elasticloadbalancing:{api.region}:{session.account_id}:loadbalancer/"
    found = ((kind, pattern.fullmatch(description)) for kind, pattern in _PARENTS.items())
    return [part_of(kind, arn + match[1] if "/" in match[1] else match[1]) for kind, match in found if match]


def _address(item: Item, api: Api) -> Fields:
    """Never disassociated: its user goes first, or holds it."""
    interface, instance = item.get("NetworkInterfaceId"), item.get("InstanceId", "")
    service = item.get("ServiceManaged")
    return {
        "aliases": [item.get("PublicIp")],
        "links": [used_by("network-interface", interface) if interface else used_by("instance", instance)],
        "flags": flags_if({Flag.IDLE: not (interface or instance or item.get("AssociationId") or service)}),
        "hold": f"the {service} service manages it" if service else "",
        "usage": [("elastic-ip", 1)],
        "data": {"border_group": item.get("NetworkBorderGroup") or api.region},
    }


def _release(api: Api, address: Resource) -> None:
    """An address in a Local Zone or a Wavelength zone is released only with its border group."""
    api.call("ReleaseAddress", AllocationId=address.id, NetworkBorderGroup=address.data["border_group"])


KINDS = (
    declare(
        "network-interface",
        Source(
            "DescribeNetworkInterfaces",
            "NetworkInterfaces",
            "NetworkInterfaceId",
            "network-interface-id",
            state="Status",
        ),
        _interface,
        "DeleteNetworkInterface",
        family=Family.INTERFACE,
        free=True,
        uses=(
            "subnet",
            "security-group",
            "elastic-ip",
            "instance",
            "nat-gateway",
            "vpc-endpoint",
            "mount-target",
            *BALANCER_KINDS,
        ),
    ),
    declare(
        "elastic-ip",
        Source("DescribeAddresses", "Addresses", "AllocationId", "allocation-id"),
        _address,
        "ReleaseAddress",
        deleter=_release,
        family=Family.ADDRESS,
    ),
)
