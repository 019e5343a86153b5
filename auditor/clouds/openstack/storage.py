"""Cinder's volumes and Manila's shares, with their snapshots."""

from collections.abc import Iterator

from auditor.clouds.base import Family
from auditor.clouds.links import used_by, uses
from auditor.clouds.openstack.api import Api
from auditor.clouds.openstack.declare import declare
from auditor.clouds.openstack.services import SHARE_SNAPSHOTS, SHARES, VOLUME_SNAPSHOTS, VOLUMES, Collection, Item
from auditor.clouds.openstack.view import View
from auditor.model import Flag, Resource

_FAILED = "error_deleting"
_HOLDS = {
    _FAILED: "an earlier delete failed; an administrator has to reset its state",
    "awaiting-transfer": "it is being transferred to another project",
    "awaiting_transfer": "it is being transferred to another project",
}


def _stored(view: View, item: Item, price_item: str, **fields: object) -> Resource:
    size = item["size"] or 0
    grouped = item.get("consistencygroup_id") or item.get("share_group_id")
    hold = _HOLDS.get(item["status"]) or (f"it belongs to group {grouped}" if grouped else "")
    return view.resource(item, usage=[(price_item, size)], data={"gb": size}, hold=hold, **fields)


def _volume(view: View, volume: Item) -> Resource:
    return _stored(
        view,
        volume,
        f"volume/{volume['volume_type']}",
        links=[
            # Kept even if the server is gone: Cinder refuses for as long as the attachment exists.
            *(used_by("server", one["server_id"] or one["attachment_id"]) for one in volume["attachments"]),
            uses("volume-snapshot", volume["snapshot_id"] or ""),
            uses("image", (volume.get("volume_image_metadata") or {}).get("image_id", "")),
        ],
        flags=[Flag.IDLE] if volume["status"] in ("available", "error") and not volume["attachments"] else [],
    )


def _volume_snapshot(view: View, snapshot: Item) -> Resource:
    return _stored(view, snapshot, "volume-snapshot", links=[uses("volume", snapshot["volume_id"])])


def _share(view: View, share: Item) -> Resource:
    return _stored(view, share, "share", links=[uses("share-snapshot", share.get("snapshot_id") or "")])


def _share_snapshot(view: View, snapshot: Item) -> Resource:
    return _stored(view, snapshot, "share-snapshot", links=[uses("share", snapshot["share_id"])])


def _made_from(api: Api, collection: Collection, field: str, source: Resource) -> list[str]:
    return [item["id"] for item in api.own(collection) if item.get(field) == source.id]


def _volume_holders(api: Api, volume: Resource) -> Iterator[str]:
    yield from (one["server_id"] for one in api.show(VOLUMES, volume.id)["attachments"] if one["server_id"])
    yield from _made_from(api, VOLUME_SNAPSHOTS, "volume_id", volume)


KINDS = (
    declare(
        "volume",
        VOLUMES,
        _volume,
        holders=_volume_holders,
        failed_state=_FAILED,
        family=Family.DISK,
        uses=("volume-snapshot", "image", "server"),
    ),
    declare(
        "volume-snapshot",
        VOLUME_SNAPSHOTS,
        _volume_snapshot,
        holders=lambda api, snapshot: _made_from(api, VOLUMES, "snapshot_id", snapshot),
        failed_state=_FAILED,
        family=Family.DISK,
        uses=("volume",),
        owned_by_targets=("volume",),
    ),
    declare(
        "share",
        SHARES,
        _share,
        holders=lambda api, share: _made_from(api, SHARE_SNAPSHOTS, "share_id", share),
        failed_state=_FAILED,
        family=Family.DISK,
        uses=("share-snapshot",),
    ),
    declare(
        "share-snapshot",
        SHARE_SNAPSHOTS,
        _share_snapshot,
        holders=lambda api, snapshot: _made_from(api, SHARES, "snapshot_id", snapshot),
        failed_state=_FAILED,
        family=Family.DISK,
        uses=("share",),
        owned_by_targets=("share",),
    ),
)
