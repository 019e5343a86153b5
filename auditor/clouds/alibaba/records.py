"""DNS records, public and private. They carry no tags, so only their zone or their target tells whose they are."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from auditor.clouds.alibaba.declare import Scope, permissions
from auditor.clouds.alibaba.paging import Item, Query, read
from auditor.clouds.alibaba.queries import DOMAINS, PRIVATE_RECORDS, PRIVATE_ZONES, PUBLIC_RECORDS
from auditor.clouds.alibaba.services import PRIVATE_DNS, PUBLIC_DNS
from auditor.clouds.alibaba.targets import QUERIES, TARGET_KINDS, Targets
from auditor.clouds.alibaba.zones import DESCRIBE_ZONE, bound_vpcs, created_at
from auditor.clouds.base import Family, Kind
from auditor.clouds.errors import CloudError, Gone
from auditor.clouds.links import inside
from auditor.clouds.listing import Listing
from auditor.model import GLOBAL, Link, Resource

if TYPE_CHECKING:
    from auditor.clouds.alibaba.session import AlibabaSession

DESCRIBE_PUBLIC = PUBLIC_DNS("DescribeDomainRecordInfo")
DELETE_PUBLIC = PUBLIC_DNS("DeleteDomainRecord")
DELETE_PRIVATE = PRIVATE_DNS("DeleteZoneRecord")

_OPENSHIFT_NAME = re.compile(r"(api|api-int|\*\.apps)(\..+)?")


def _record(scope: Scope, item: Item, label: str, domain: str, zone: Item, links: list[Link]) -> Resource:
    """`zone` is the parameter that lists the record's zone."""
    return scope.listing.resource(
        str(item["RecordId"]),
        name=domain if label == "@" else f"{label}.{domain}",
        created=created_at(item),
        state=item.get("Status"),
        links=links,
        hold="it is locked" if item.get("Locked") else "",
        usage=(),
        data={"zone": zone, "content": _content(item)},
    )


def _content(item: Item) -> list[str]:
    return [item.get("RR") or item["Rr"], item["Type"], item["Value"]]


def _public(scope: Scope, targets: Targets, domain: Item) -> list[Resource]:
    zone = {"DomainName": domain["DomainName"]}
    items = list(read(scope.session, PUBLIC_RECORDS, GLOBAL, **zone))
    labels = {item.get("RR") for item in items}

    def describe(item: Item) -> Resource:
        label = item["RR"]
        # Anyone may have an `api` record; beside its `*.apps` it is OpenShift's.
        openshift = label.startswith("*.apps.") or (label.startswith("api.") and f"*.apps{label[3:]}" in labels)
        links = targets.links(item["Value"], openshift=openshift) if item["Type"] == "A" else []
        return _record(scope, item, label, domain["DomainName"], zone, links)

    return scope.each(describe, items)


def _private(scope: Scope, targets: Targets, zone: Item) -> list[Resource]:
    id = zone["ZoneId"]
    bindings = bound_vpcs(scope, id)

    def describe(item: Item) -> Resource:
        openshift = bool(_OPENSHIFT_NAME.fullmatch(item["Rr"]))
        links = targets.links(item["Value"], openshift=openshift, bindings=bindings) if item["Type"] == "A" else []
        return _record(scope, item, item["Rr"], zone["ZoneName"], {"ZoneId": id}, [inside("private-zone", id), *links])

    return scope.each(describe, read(scope.session, PRIVATE_RECORDS, GLOBAL, ZoneId=id))


def _lister(
    zones: Query, records_of: Callable[[Scope, Targets, Item], list[Resource]]
) -> Callable[[AlibabaSession, Listing], Iterator[Resource]]:
    def list_all(session: AlibabaSession, listing: Listing) -> Iterator[Resource]:
        scope = Scope(session, listing)
        found, error = scope.fetch(zones)
        if found:
            targets = listing.memo.once(Targets, lambda: Targets(scope))
            for records in scope.each(lambda zone: records_of(scope, targets, zone), found, reads=True):
                yield from records
        if error:
            raise error

    return list_all


def _remaining(records: Query) -> Callable[[AlibabaSession, Sequence[Resource]], set[str]]:
    def remaining(session: AlibabaSession, resources: Sequence[Resource]) -> set[str]:
        listed: set[str] = set()
        for zone in {tuple(resource.data["zone"].items()) for resource in resources}:
            with suppress(Gone):
                listed.update(str(item["RecordId"]) for item in read(session, records, GLOBAL, **dict(zone)))
        return listed & {resource.id for resource in resources}

    return remaining


def _refuse_if_changed(record: Resource, now: Item) -> None:
    """A cluster of the same name takes a record over by updating it, and its id stays."""
    if _content(now) != list(record.data["content"]):
        raise CloudError(f"the record was changed after the scan, to {' '.join(_content(now))}")


def _delete_public(session: AlibabaSession, record: Resource) -> None:
    _refuse_if_changed(record, session.call(DESCRIBE_PUBLIC, GLOBAL, RecordId=record.id))
    session.call(DELETE_PUBLIC, GLOBAL, RecordId=record.id)


def _delete_private(session: AlibabaSession, record: Resource) -> None:
    for now in list(read(session, PRIVATE_RECORDS, GLOBAL, **record.data["zone"])):
        if str(now["RecordId"]) == record.id:
            _refuse_if_changed(record, now)
            session.call(DELETE_PRIVATE, GLOBAL, RecordId=record.id)


KINDS: tuple[Kind[AlibabaSession], ...] = (
    Kind(
        name="dns-record",
        family=Family.DNS,
        regional=False,
        taggable=False,
        free=True,
        list=_lister(DOMAINS, _public),
        delete=_delete_public,
        remaining=_remaining(PUBLIC_RECORDS),
        uses=TARGET_KINDS,
        owned_by_targets=TARGET_KINDS,
        can_dangle=True,
        read_permissions=permissions(DOMAINS, PUBLIC_RECORDS, *QUERIES),
        write_permissions=permissions(DESCRIBE_PUBLIC, DELETE_PUBLIC),
    ),
    Kind(
        name="private-record",
        family=Family.DNS,
        regional=False,
        taggable=False,
        free=True,
        list=_lister(PRIVATE_ZONES, _private),
        delete=_delete_private,
        remaining=_remaining(PRIVATE_RECORDS),
        uses=("private-zone", *TARGET_KINDS),
        owned_by_targets=TARGET_KINDS,
        can_dangle=True,
        read_permissions=permissions(PRIVATE_ZONES, DESCRIBE_ZONE, PRIVATE_RECORDS, *QUERIES),
        write_permissions=permissions(DELETE_PRIVATE),
    ),
)
