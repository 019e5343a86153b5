"""Private DNS zones. A zone's name is only the cluster's domain, so its VPC or resource group says whose it is."""

from __future__ import annotations

from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from auditor.clouds.alibaba.declare import Scope, declare, flag
from auditor.clouds.alibaba.paging import Item, nested, read
from auditor.clouds.alibaba.queries import PRIVATE_RECORDS, PRIVATE_ZONES, VPCS
from auditor.clouds.alibaba.services import PRIVATE_DNS
from auditor.clouds.base import Family, Role
from auditor.clouds.errors import CloudError, Gone, InUse
from auditor.clouds.links import attached, inside
from auditor.clouds.listing import utc
from auditor.model import GLOBAL, Flag, Link, Resource

if TYPE_CHECKING:
    from auditor.clouds.alibaba.session import AlibabaSession

DESCRIBE_ZONE = PRIVATE_DNS("DescribeZoneInfo")
BIND = PRIVATE_DNS("BindZoneVpc")
DELETE = PRIVATE_DNS("DeleteZone")


def created_at(item: Item) -> datetime | None:
    milliseconds = item.get("CreateTimestamp")
    return datetime.fromtimestamp(milliseconds / 1000, UTC) if milliseconds else None


def bound_vpcs(scope: Scope, zone: str) -> list[Item]:
    return scope.listing.memo.once((DESCRIBE_ZONE, zone), lambda: _read_bindings(scope.session, zone))


def vpc_of(scope: Scope, binding: Item) -> Item:
    """Empty for one that is another account's, or in a region that is not scanned."""
    if not scope.listing.account.covers(binding["RegionId"]):
        return {}
    return scope.known(VPCS, binding["RegionId"]).get(binding["VpcId"], {})


def _read_bindings(session: AlibabaSession, zone: str) -> list[Item]:
    return list(nested(session.call(DESCRIBE_ZONE, GLOBAL, ZoneId=zone), "BindVpcs.Vpc"))


def _zone(scope: Scope, item: Item) -> Resource:
    bindings, created = bound_vpcs(scope, item["ZoneId"]), created_at(item)
    vpcs = [binding["VpcId"] for binding in bindings]
    unseen = [binding["VpcId"] for binding in bindings if not vpc_of(scope, binding)]
    # A zone that is older than its only VPC was not made for it.
    vpc_created = utc(vpc_of(scope, bindings[0]).get("CreationTime")) if len(bindings) == 1 else None
    made_for_vpc = created and vpc_created and created >= vpc_created
    return scope.resource(
        item["ZoneId"],
        item,
        name=item["ZoneName"],
        created=created,
        links=[inside("vpc", vpcs[0])] if made_for_vpc else [attached("vpc", vpc, undo="unbind") for vpc in vpcs],
        flags=flag(Flag.IDLE, not bindings),
        hold=f"it is bound to {unseen[0]}, which this scan cannot see" if unseen else "",
        usage=[("private-zone", 1)],
    )


def _unbind(session: AlibabaSession, zone: str, vpcs: set[str]) -> set[str]:
    """Returns the VPCs that stay bound."""
    with session.zone_bindings:
        bindings = _read_bindings(session, zone)
        staying = [binding for binding in bindings if binding["VpcId"] not in vpcs]
        if len(staying) < len(bindings):
            fields = ("RegionId", "VpcId", "VpcType")
            session.call(BIND, GLOBAL, ZoneId=zone, Vpcs=[{key: vpc.get(key) for key in fields} for vpc in staying])
    return {binding["VpcId"] for binding in staying}


def _detach(session: AlibabaSession, zone: Resource, link: Link) -> None:
    with suppress(Gone):
        _unbind(session, zone.id, {link.target})


def _delete(session: AlibabaSession, zone: Resource) -> None:
    # The cloud would take the records along, and each of them is a decision of its own.
    if records := [str(record["RecordId"]) for record in read(session, PRIVATE_RECORDS, GLOBAL, ZoneId=zone.id)]:
        raise InUse(f"the zone still holds record {records[0]}", tuple(records))
    if newcomers := _unbind(session, zone.id, {link.target for link in zone.links if link.kind == "vpc"}):
        raise CloudError(f"the zone was bound to {min(newcomers)} after the scan")
    session.call(DELETE, GLOBAL, ZoneId=zone.id)


KINDS = (
    declare(
        "private-zone",
        PRIVATE_ZONES,
        _zone,
        DELETE,
        remove=_delete,
        detach=_detach,
        single_reads=True,
        reads=[DESCRIBE_ZONE, VPCS],
        writes=[BIND, PRIVATE_RECORDS],
        family=Family.DNS,
        role=Role.NETWORK,
        uses=("vpc", "resource-group"),
        after=("dns-record",),
    ),
)
