"""Disks, snapshots and images."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.clouds.base import Family
from auditor.clouds.gcp import apis
from auditor.clouds.gcp.compute import Facts, compute_kind
from auditor.clouds.gcp.naming import CLAIM_NAME, origin
from auditor.clouds.gcp.paths import Item, last, path_of
from auditor.clouds.links import used_by
from auditor.clouds.listing import Listing
from auditor.model import Flag

if TYPE_CHECKING:
    from auditor.clouds.gcp.session import Session

_GIB = 2**30


def _disk(session: Session, listing: Listing, item: Item) -> Facts:
    users, disk_type, size = item.get("users", ()), last(item.get("type")), int(item.get("sizeGb", 0))
    return {
        "links": [used_by("instance", path_of(user)) for user in users],
        "flags": [*origin(bool(CLAIM_NAME.fullmatch(item["name"]))), *([] if users else [Flag.IDLE])],
        # A regional disk is billed for each of its replicas.
        "usage": [(f"disk/{disk_type}", size * (len(item.get("replicaZones", ())) or 1))],
        "data": {
            "ssd_gb": size if disk_type in ("pd-ssd", "pd-balanced") else 0,
            "standard_gb": size if disk_type == "pd-standard" else 0,
        },
    }


def _snapshot(session: Session, listing: Listing, item: Item) -> Facts:
    # No link to its disk: a backup is meant to outlive it, and does not need it.
    return {
        "usage": [("snapshot", int(item.get("storageBytes", 0)) / _GIB)],
        "hold": "a snapshot schedule manages it" if item.get("autoCreated") else "",
    }


KINDS = (
    compute_kind(
        apis.DISKS,
        _disk,
        name="disk",
        family=Family.DISK,
        taggable=True,
        uses=("instance",),
        owned_by_users=("instance",),
    ),
    compute_kind(apis.SNAPSHOTS, _snapshot, name="snapshot", family=Family.DISK, taggable=True),
    compute_kind(
        apis.IMAGES,
        lambda session, listing, item: {"usage": [("image", int(item.get("archiveSizeBytes", 0)) / _GIB)]},
        name="image",
        family=Family.DISK,
        taggable=True,
    ),
)
