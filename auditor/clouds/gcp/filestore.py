"""Filestore instances."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from auditor.clouds.base import Family, Kind
from auditor.clouds.errors import Gone, Unavailable
from auditor.clouds.gcp.naming import CLAIM_NAME
from auditor.clouds.gcp.paths import Item, last, path_of, region_of
from auditor.clouds.links import inside, uses
from auditor.clouds.listing import Listing, utc
from auditor.model import Flag, Resource

if TYPE_CHECKING:
    from auditor.clouds.gcp.session import Session

_CLIENT = "filestore_v1.CloudFilestoreManager"
_FORMER_TIERS = {"STANDARD": "BASIC_HDD", "PREMIUM": "BASIC_SSD", "HIGH_SCALE_SSD": "ZONAL", "ENTERPRISE": "REGIONAL"}


def _list(session: Session, listing: Listing) -> Iterator[Resource]:
    everywhere = f"{session.parent}/locations/-"
    for page in session.pages(_CLIENT, "list_instances", "file.instances.list", parent=everywhere, page_size=500):
        for place in page.get("unreachable", ()):
            listing.partial(Unavailable(f"{place} is unreachable"), region_of(place))
        yield from (_resource(session, listing, item) for item in page.get("instances", ()))


def _resource(session: Session, listing: Listing, item: Item) -> Resource:
    *_, place, _, name = item["name"].split("/")
    tier = str(item.get("tier", "unknown"))
    size = sum(int(share.get("capacityGb", 0)) for share in item.get("fileShares", ()))
    networks = [one.get("network", "") for one in item.get("networks", ())]
    # A share that a person made holds the network, and does not become the cluster's by being in it.
    link = inside if CLAIM_NAME.fullmatch(name) else uses
    return listing.resource(
        f"{place}/{name}",
        name=name,
        region=region_of(place),
        created=item.get("createTime"),
        state=str(item.get("state", "")),
        tags=item.get("labels"),
        links=[link("network", path_of(one) or f"{session.parent}/global/networks/{last(one)}") for one in networks],
        aliases=[item["name"]],
        flags=[Flag.PROTECTED] if item.get("deletionProtectionEnabled") else [],
        usage=[(f"filestore/{_FORMER_TIERS.get(tier, tier).lower().replace('_', '-')}", size)],
        data={"path": item["name"]},
    )


def _exists(session: Session, resource: Resource) -> bool:
    with suppress(Gone):
        item = session.call(_CLIENT, "get_instance", "file.instances.get", name=resource.data["path"])
        return utc(item.get("createTime")) == resource.created
    return False


def _delete(session: Session, resource: Resource) -> None:
    session.operations.forget(resource)
    if not _exists(session, resource):
        raise Gone(f"{resource.label} is gone")
    # Without `force`: its snapshots are not in the inventory, so they stop the delete.
    future = session.call_raw(_CLIENT, "delete_instance", "file.instances.delete", name=resource.data["path"])
    poll = partial(session.call, _CLIENT, "get_operation", "file.operations.get", name=future.operation.name)
    session.operations.follow(resource, {}, poll)


def _remaining(session: Session, resources: Sequence[Resource]) -> set[str]:
    return {one.id for one in resources if session.operations.running(one) or _exists(session, one)}


KINDS: tuple[Kind[Session], ...] = (
    Kind(
        name="filestore",
        family=Family.DISK,
        regional=False,
        list=_list,
        delete=_delete,
        remaining=_remaining,
        uses=("network",),
        read_permissions=("file.instances.list",),
        write_permissions=("file.instances.get", "file.instances.delete", "file.operations.get"),
    ),
)
