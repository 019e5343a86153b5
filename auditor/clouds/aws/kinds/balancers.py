"""Load balancers and target groups. Their tags take a separate call, for twenty at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from auditor.clouds.aws.kinds.declare import AwsKind, Fields, Source, declare
from auditor.clouds.aws.session import Api, AwsSession, Item
from auditor.clouds.aws.tags import TagMap, build, read_tags, tag_map
from auditor.clouds.base import Family
from auditor.clouds.links import attached, inside, used_by, uses
from auditor.clouds.listing import Listing
from auditor.model import Flag, Resource

BALANCER_KINDS = ("classic-load-balancer", "network-load-balancer", "application-load-balancer")
TAGS_A_CALL = 20

_TAG_KEYS = {"elb": ("LoadBalancerNames", "LoadBalancerName"), "elbv2": ("ResourceArns", "ResourceArn")}
_BALANCERS = Source("DescribeLoadBalancers", "LoadBalancers", "LoadBalancerArn", state="State.Code", service="elbv2")


def _declare(
    name: str, source: Source, read: Callable[[Item, Api], Fields], delete: str, of_type: str = "", **declared: Any
) -> AwsKind:
    def list_all(session: AwsSession, listing: Listing) -> Iterator[Resource]:
        api = session.api(source.service, listing.region)
        listed = listing.memo.once((api.service, api.region, source.operation), lambda: list(source.existing(api)))
        items = {item[source.id_key]: item for item in listed if item.get("Type", "") == of_type}
        for id, tags in read_tags(listing, items, lambda ids: _tags(api, ids), TAGS_A_CALL).items():
            yield build(listing, id, tags, state=source.state_of(items[id]), **read(items[id], api))

    return declare(
        name, source, read, delete, list=list_all, reads=("DescribeTags",), family=Family.BALANCER, **declared
    )


def _tags(api: Api, ids: Sequence[str]) -> dict[str, TagMap]:
    asked, told = _TAG_KEYS[api.service]
    params: Item = {asked: list(ids)}
    return {entry[told]: tag_map(entry.get("Tags")) for entry in api.call("DescribeTags", **params)["TagDescriptions"]}


def _balancer(item: Item, price: str) -> Fields:
    return {
        "name": item["LoadBalancerName"],
        "created": item.get("CreatedTime"),
        "aliases": [item.get("DNSName", "").lower(), item.get("LoadBalancerArn")],
        "links": [uses("security-group", group) for group in item.get("SecurityGroups", ())],
        "usage": [(f"load-balancer/{price}", 1)],
    }


def _classic(item: Item, api: Api) -> Fields:
    fields = _balancer(item, "classic")
    fields["links"] += [inside("subnet", subnet) for subnet in item.get("Subnets", ())]
    fields["links"] += [attached("instance", instance["InstanceId"]) for instance in item.get("Instances", ())]
    return fields


def _modern(item: Item, api: Api) -> Fields:
    fields = _balancer(item, item["Type"])
    for zone in item.get("AvailabilityZones", ()):
        addresses = (address.get("AllocationId", "") for address in zone.get("LoadBalancerAddresses", ()))
        fields["links"] += [inside("subnet", zone.get("SubnetId", "")), *(uses("elastic-ip", id) for id in addresses)]
    return fields


def _with_protection(session: AwsSession, balancer: Resource) -> Resource:
    reply = session.api("elbv2", balancer.region).call("DescribeLoadBalancerAttributes", LoadBalancerArn=balancer.id)
    protected = tag_map(reply["Attributes"]).get("deletion_protection.enabled", "").lower() == "true"
    return replace(balancer, flags=balancer.flags | {Flag.PROTECTED}) if protected else balancer


def _target_group(item: Item, api: Api) -> Fields:
    users = [
        used_by("application-load-balancer" if ":loadbalancer/app/" in arn else "network-load-balancer", arn)
        for arn in item.get("LoadBalancerArns", ())
    ]
    return {"name": item["TargetGroupName"], "links": [inside("vpc", item.get("VpcId", "")), *users]}


KINDS = (
    _declare(
        "classic-load-balancer",
        Source("DescribeLoadBalancers", "LoadBalancerDescriptions", "LoadBalancerName", service="elb"),
        _classic,
        "DeleteLoadBalancer",
        uses=("subnet", "security-group", "instance"),
    ),
    *(
        _declare(
            f"{balancer_type}-load-balancer",
            _BALANCERS,
            _modern,
            "DeleteLoadBalancer",
            of_type=balancer_type,
            reread=_with_protection,
            writes=("DescribeLoadBalancerAttributes",),
            uses=("subnet", "security-group", "elastic-ip", "target-group"),
        )
        for balancer_type in ("network", "application")
    ),
    _declare(
        "target-group",
        Source("DescribeTargetGroups", "TargetGroups", "TargetGroupArn", service="elbv2"),
        _target_group,
        "DeleteTargetGroup",
        free=True,
        uses=("vpc",),
        owned_by_users=("network-load-balancer", "application-load-balancer"),
    ),
)
