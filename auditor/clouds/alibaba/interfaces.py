"""Network interfaces, and the security groups that filter them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from auditor.clouds.alibaba.declare import SERVICE_MANAGED, Scope, declare, flag
from auditor.clouds.alibaba.paging import Item, in_batches, nested, read
from auditor.clouds.alibaba.queries import GROUP_REFERENCES, GROUP_RULES, INTERFACES, NAT_GATEWAYS, SECURITY_GROUPS
from auditor.clouds.alibaba.services import ECS, Action
from auditor.clouds.base import Family
from auditor.clouds.errors import Gone
from auditor.clouds.links import inside, part_of, relied_on_by, relies_on, used_by, uses
from auditor.model import Flag, Link, Resource

if TYPE_CHECKING:
    from auditor.clouds.alibaba.session import AlibabaSession

REVOKE_BY_PEER_FIELD = {"SourceGroupId": ECS("RevokeSecurityGroup"), "DestGroupId": ECS("RevokeSecurityGroupEgress")}
GROUPS_A_CALL, RULES_A_CALL = 10, 100


def _gateways_interfaces(scope: Scope) -> Iterator[tuple[str, Link]]:
    for id, gateway in scope.known(NAT_GATEWAYS).items():
        if interface := nested(gateway, "NatGatewayPrivateInfo.EniInstanceId"):
            yield interface, part_of("nat-gateway", id)


def _gateways_groups(scope: Scope) -> Iterator[tuple[str, Link]]:
    for interface, link in _gateways_interfaces(scope):
        for group in nested(scope.known(INTERFACES).get(interface, {}), "SecurityGroupIds.SecurityGroupId"):
            yield group, link


def _interface(scope: Scope, item: Item) -> Resource:
    id, managed = item["NetworkInterfaceId"], item.get("ServiceManaged")
    gateway = scope.links(_gateways_interfaces, id) if managed else []
    instance = "" if managed else item.get("InstanceId") or nested(item, "Attachment.InstanceId") or ""
    relation = part_of if item.get("Type") == "Primary" or item.get("DeleteOnRelease") else used_by
    return scope.resource(
        id,
        item,
        name=item.get("NetworkInterfaceName"),
        links=[
            inside("vpc", item.get("VpcId", "")),
            inside("vswitch", item.get("VSwitchId", "")),
            *(uses("security-group", group) for group in nested(item, "SecurityGroupIds.SecurityGroupId")),
            relation("instance", instance),
            *gateway,
        ],
        flags=flag(Flag.STRANGER, managed and not gateway),
        usage=(),
    )


def _rules_between_groups(scope: Scope) -> Iterator[tuple[str, Link]]:
    groups = scope.known(SECURITY_GROUPS)

    def ask(ids: Sequence[str]) -> list[Item]:
        return list(read(scope.session, GROUP_REFERENCES, scope.region, SecurityGroupId=list(ids)))

    for batch in in_batches(list(filter(None, groups)), GROUPS_A_CALL, ask):
        for item in batch:
            named = item["SecurityGroupId"]
            for holder in nested(item, "ReferencingSecurityGroups.ReferencingSecurityGroup"):
                if holder["SecurityGroupId"] not in groups:
                    yield named, relied_on_by("security-group", holder["SecurityGroupId"])
                elif holder["SecurityGroupId"] != named:
                    yield holder["SecurityGroupId"], relies_on("security-group", named, undo="revoke")


def _security_group(scope: Scope, item: Item) -> Resource:
    id, managed = item["SecurityGroupId"], item.get("ServiceManaged")
    gateway = scope.links(_gateways_groups, id) if managed else []
    return scope.resource(
        id,
        item,
        name=item.get("SecurityGroupName"),
        links=[inside("vpc", item.get("VpcId", "")), *scope.links(_rules_between_groups, id), *gateway],
        hold=SERVICE_MANAGED if managed and not gateway else "",
        usage=(),
    )


def _revoke(session: AlibabaSession, group: Resource, link: Link) -> None:
    """Removes the group's rules that name the link's target. A group or rule that is gone needs no revoking."""

    def revoke(action: Action, ids: Sequence[str]) -> None:
        in_batches(
            ids,
            RULES_A_CALL,
            lambda batch: session.call(action, group.region, SecurityGroupId=group.id, SecurityGroupRuleId=list(batch)),
        )

    with suppress(Gone):
        rules = list(read(session, GROUP_RULES, group.region, SecurityGroupId=group.id))
        for field, action in REVOKE_BY_PEER_FIELD.items():
            revoke(action, [rule[GROUP_RULES.id] for rule in rules if rule.get(field) == link.target])


KINDS = (
    declare(
        "network-interface",
        INTERFACES,
        _interface,
        ECS("DeleteNetworkInterface"),
        tag_type="eni",
        reads=[NAT_GATEWAYS],
        family=Family.INTERFACE,
        free=True,
        uses=("vpc", "vswitch", "security-group", "instance", "nat-gateway", "eip", "resource-group"),
    ),
    declare(
        "security-group",
        SECURITY_GROUPS,
        _security_group,
        ECS("DeleteSecurityGroup"),
        detach=_revoke,
        tag_type="securitygroup",
        reads=[GROUP_REFERENCES, NAT_GATEWAYS, INTERFACES],
        writes=[GROUP_RULES, *REVOKE_BY_PEER_FIELD.values()],
        family=Family.FIREWALL,
        free=True,
        uses=("vpc", "security-group", "nat-gateway", "resource-group"),
    ),
)
