"""Elastic File System."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from auditor.clouds.aws.kinds.declare import Fields, Source, declare, described, grouped
from auditor.clouds.aws.kinds.disks import GIB
from auditor.clouds.aws.session import Api, AwsSession, Item
from auditor.clouds.base import Family
from auditor.clouds.errors import CloudError, Gone
from auditor.clouds.links import has_part, inside, uses
from auditor.clouds.listing import Listing
from auditor.model import Resource

_SYSTEMS = Source("DescribeFileSystems", "FileSystems", "FileSystemId", state="LifeCycleState", service="efs")
_TARGETS = Source("DescribeMountTargets", "MountTargets", "MountTargetId", state="LifeCycleState", service="efs")


def _file_system(item: Item, api: Api) -> Fields:
    size = item.get("SizeInBytes", {})
    replica = item.get("FileSystemProtection", {}).get("ReplicationOverwriteProtection") == "REPLICATING"
    return {
        "created": item.get("CreationTime"),
        "hold": "it is the destination of a replication" if replica else "",
        "usage": [("file-system", size.get("ValueInStandard", size.get("Value", 0)) / GIB)],
    }


def _mount_target(item: Item, api: Api) -> Fields:
    return {
        "links": [
            inside("subnet", item["SubnetId"]),
            uses("file-system", item["FileSystemId"]),
            has_part("network-interface", item.get("NetworkInterfaceId", "")),
        ],
        "data": {"file_system": item["FileSystemId"]},
    }


def _targets_of(api: Api, file_system: str) -> list[Item]:
    with suppress(Gone):
        return list(_TARGETS.existing(api, FileSystemId=file_system))
    return []


def _list_mount_targets(session: AwsSession, listing: Listing) -> Iterator[Resource]:
    api = session.api("efs", listing.region)

    def read(system: Item) -> list[Item]:
        try:
            return _targets_of(api, system["FileSystemId"])
        except CloudError as error:
            listing.partial(error)
            return []

    for targets in listing.map(read, [system for system in _SYSTEMS.existing(api) if system["NumberOfMountTargets"]]):
        yield from (described(listing, api, _TARGETS, item, _mount_target(item, api)) for item in targets)


def _remaining_targets(session: AwsSession, targets: Sequence[Resource]) -> Collection[str]:
    found = {
        item["MountTargetId"]
        for system, group in grouped(targets, lambda target: target.data["file_system"]).items()
        for item in _targets_of(session.api("efs", group[0].region), system)
    }
    return found.intersection(target.id for target in targets)


KINDS = (
    declare("file-system", _SYSTEMS, _file_system, "DeleteFileSystem", family=Family.DISK),
    declare(
        "mount-target",
        _TARGETS,
        _mount_target,
        "DeleteMountTarget",
        list=_list_mount_targets,
        remaining=_remaining_targets,
        reads=("DescribeFileSystems",),
        family=Family.DISK,
        taggable=False,
        free=True,
        uses=("subnet", "file-system", "network-interface"),
        owned_by_targets=("file-system",),
    ),
    declare(
        "access-point",
        Source("DescribeAccessPoints", "AccessPoints", "AccessPointId", state="LifeCycleState", service="efs"),
        lambda item, api: {"links": [uses("file-system", item["FileSystemId"])]},
        "DeleteAccessPoint",
        family=Family.DISK,
        free=True,
        uses=("file-system",),
        owned_by_targets=("file-system",),
    ),
)
