"""Instances, their disks and the disks' snapshots."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from auditor.clouds.alibaba.declare import SUBSCRIPTION, Scope, declare, flag, tags_of
from auditor.clouds.alibaba.identity import role_alias
from auditor.clouds.alibaba.paging import Item, in_batches, nested, read
from auditor.clouds.alibaba.queries import DISKS, INSTANCE_ROLES, INSTANCES, SNAPSHOTS
from auditor.clouds.alibaba.services import ECS
from auditor.clouds.base import Family, Role
from auditor.clouds.links import inside, part_of, used_by, uses
from auditor.model import Flag, Link, Resource

if TYPE_CHECKING:
    from auditor.clouds.alibaba.session import AlibabaSession

DELETE_INSTANCE = ECS("DeleteInstance")


def _roles(scope: Scope) -> Iterator[tuple[str, Link]]:
    def ask(ids: Sequence[str]) -> list[Item]:
        return list(read(scope.session, INSTANCE_ROLES, scope.region, InstanceIds=json.dumps(ids)))

    for batch in in_batches(list(filter(None, scope.known(INSTANCES))), INSTANCE_ROLES.size, ask):
        for item in batch:
            if item.get("RamRoleName"):
                yield item["InstanceId"], uses("ram-role", role_alias(scope, item["RamRoleName"]))


def _instance(scope: Scope, item: Item) -> Resource:
    network = item.get("VpcAttributes") or {}
    return scope.resource(
        item["InstanceId"],
        item,
        name=item.get("InstanceName"),
        links=[
            inside("vpc", network.get("VpcId", "")),
            inside("vswitch", network.get("VSwitchId", "")),
            *(uses("security-group", group) for group in nested(item, "SecurityGroupIds.SecurityGroupId")),
            *scope.links(_roles, item["InstanceId"]),
        ],
        hold=SUBSCRIPTION if item.get("InstanceChargeType") == "PrePaid" else "",
        usage=() if _stopped_for_free(item) else [(f"instance/{item.get('InstanceType')}", 1)],
        data={"vcpus": item.get("Cpu", 0)},
    )


def _stopped_for_free(instance: Item) -> bool:
    return (instance.get("Status"), instance.get("StoppedMode")) == ("Stopped", "StopCharging")


def _delete_instance(session: AlibabaSession, instance: Resource) -> None:
    # Force stops a running instance; it does not override deletion protection.
    session.call(DELETE_INSTANCE, instance.region, InstanceId=instance.id, Force="true")


def _disk(scope: Scope, item: Item) -> Resource:
    users = [attachment.get("InstanceId") for attachment in nested(item, "Attachments.Attachment")]
    users = list(filter(None, [item.get("InstanceId"), *users]))
    name = item.get("DiskName") or ""
    provisioned = name.startswith("pvc-") or tags_of(item).get("createdby") == "alibabacloud-csi-plugin"
    relation = part_of if item.get("DeleteWithInstance") else used_by
    return scope.resource(
        item["DiskId"],
        item,
        name=name,
        links=[*(relation("instance", user) for user in users), uses("snapshot", item.get("SourceSnapshotId", ""))],
        flags=flag(Flag.IDLE, item.get("Status") == "Available") + flag(Flag.HANDMADE, not provisioned),
        hold=SUBSCRIPTION if item.get("DiskChargeType") == "PrePaid" else "",
        usage=[(f"disk/{item.get('Category')}", item.get("Size", 0))],
    )


def _snapshot(scope: Scope, item: Item) -> Resource:
    """Being taken of a cluster's disk does not make it the cluster's: it may be somebody's backup."""
    disk = item.get("SourceDiskId", "")
    automatic = item.get("SnapshotType") in ("auto", "timer")
    goes_with_disk = automatic and scope.known(DISKS).get(disk, {}).get("DeleteAutoSnapshot")
    return scope.resource(
        item["SnapshotId"],
        item,
        name=item.get("SnapshotName"),
        links=[part_of("disk", disk)] if goes_with_disk else [],
        hold="an image is made from it" if "image" in item.get("Usage", "") else "",
    )


KINDS = (
    declare(
        "instance",
        INSTANCES,
        _instance,
        DELETE_INSTANCE,
        remove=_delete_instance,
        reads=[INSTANCE_ROLES],
        family=Family.COMPUTE,
        role=Role.MACHINE,
        uses=("vpc", "vswitch", "security-group", "disk", "network-interface", "eip", "ram-role", "resource-group"),
    ),
    declare(
        "disk",
        DISKS,
        _disk,
        ECS("DeleteDisk"),
        tag_type="disk",
        family=Family.DISK,
        uses=("instance", "snapshot", "resource-group"),
        owned_by_users=("instance",),
    ),
    declare(
        "snapshot",
        SNAPSHOTS,
        _snapshot,
        ECS("DeleteSnapshot"),
        reads=[DISKS],
        family=Family.DISK,
        uses=("disk", "resource-group"),
    ),
)
