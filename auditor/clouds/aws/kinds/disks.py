"""EBS volumes, snapshots and images."""

from auditor.clouds.aws.kinds.declare import Fields, Source, declare
from auditor.clouds.aws.session import Api, Item
from auditor.clouds.aws.tags import flags_if
from auditor.clouds.base import Family
from auditor.clouds.links import uses
from auditor.model import Flag

GIB = 2**30


def _volume(item: Item, api: Api) -> Fields:
    """Its instances tell the links, so that none is recorded from an instance that is gone."""
    services = [attachment.get("InstanceOwningService") for attachment in item.get("Attachments", ())]
    return {
        "created": item.get("CreateTime"),
        "flags": flags_if({Flag.IDLE: item.get("State") == "available"}),
        "hold": next((f"{service} uses it" for service in services if service), ""),
        "usage": [(f"volume/{item.get('VolumeType', 'standard')}", item.get("Size", 0))],
    }


def _snapshot(item: Item, api: Api) -> Fields:
    size = item.get("FullSnapshotSizeInBytes", 0) / GIB or item.get("VolumeSize", 0)
    tier = "snapshot-archive" if item.get("StorageTier") == "archive" else "snapshot"
    return {"created": item.get("StartTime"), "usage": [(tier, size)]}


def _image(item: Item, api: Api) -> Fields:
    disks = [device.get("Ebs", {}) for device in item.get("BlockDeviceMappings", ())]
    return {
        "name": item.get("Name"),
        "created": item.get("CreationDate"),
        "links": [uses("snapshot", disk.get("SnapshotId", "")) for disk in disks],
        "flags": flags_if({Flag.PROTECTED: item.get("DeregistrationProtection", "").startswith("enabled")}),
        "hold": "it is public, so other accounts may use it" if item.get("Public") else "",
    }


KINDS = (
    declare(
        "volume",
        Source("DescribeVolumes", "Volumes", "VolumeId", "volume-id"),
        _volume,
        "DeleteVolume",
        family=Family.DISK,
        uses=("instance",),
    ),
    declare(
        "snapshot",
        Source("DescribeSnapshots", "Snapshots", "SnapshotId", "snapshot-id", params={"OwnerIds": ["self"]}),
        _snapshot,
        "DeleteSnapshot",
        family=Family.DISK,
        owned_by_users=("image",),
    ),
    declare(
        "image",
        Source(
            "DescribeImages",
            "Images",
            "ImageId",
            "image-id",
            gone=("deregistered",),
            params={"Owners": ["self"], "IncludeDisabled": True},
        ),
        _image,
        "DeregisterImage",
        family=Family.DISK,
        free=True,  # its snapshots carry the cost
        uses=("snapshot",),
    ),
)
