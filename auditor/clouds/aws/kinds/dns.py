"""Route 53 zones, and the records of every zone but a cluster's own private one."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from auditor.clouds.aws.kinds.balancers import BALANCER_KINDS
from auditor.clouds.aws.kinds.declare import AwsKind, grouped
from auditor.clouds.aws.naming import HIVE_PRIVATE_LINK, marked_owned
from auditor.clouds.aws.operations import permissions
from auditor.clouds.aws.session import Api, AwsSession, Item
from auditor.clouds.aws.tags import (
    INDEX_PERMISSION,
    TagMap,
    build,
    flags_if,
    indexed_tags,
    read_tags,
    retagged,
    tag_map,
)
from auditor.clouds.base import Family
from auditor.clouds.errors import CloudError, Gone
from auditor.clouds.links import inside, part_of, uses
from auditor.clouds.listing import Listing
from auditor.model import GLOBAL, Flag, Link, Resource

TAGS_A_CALL = 10
RECORDS_A_PAGE = 300
BATCH_VALUES, BATCH_CHARACTERS = 1000, 32000

_BALANCER_HOST = re.compile(
    r"[\w-]+\.(?:elb\.(?P<network>[\w-]+)|(?P<classic>[\w-]+)\.elb)\.amazonaws\.com(?:\.cn)?", re.ASCII
)


@dataclass(frozen=True, slots=True)
class _Zone:
    id: str
    item: Item
    tags: TagMap | CloudError

    @property
    def private(self) -> bool:
        return bool(self.item.get("Config", {}).get("PrivateZone"))

    @property
    def owned(self) -> bool:
        return not isinstance(self.tags, CloudError) and _owned(self.tags)

    @property
    def hold(self) -> str:
        service = self.item.get("LinkedService", {}).get("ServicePrincipal")
        return f"{service} manages it" if service else ""


def _owned(tags: TagMap) -> bool:
    return marked_owned(tags) or HIVE_PRIVATE_LINK in tags


def _plain(name: str) -> str:
    return re.sub(r"\\([0-3][0-7]{2})", lambda escape: chr(int(escape[1], 8)), name).removesuffix(".").lower()


def _zone_items(api: Api) -> dict[str, Item]:
    return {item["Id"].rpartition("/")[2]: item for item in api.items("ListHostedZones", "HostedZones")}


def _zone_tags(api: Api, ids: Sequence[str]) -> dict[str, TagMap]:
    reply = api.call("ListTagsForResources", ResourceType="hostedzone", ResourceIds=list(ids))
    return {entry["ResourceId"].rpartition("/")[2]: tag_map(entry.get("Tags")) for entry in reply["ResourceTagSets"]}


def _zones(session: AwsSession, listing: Listing) -> list[_Zone]:
    def read() -> list[_Zone]:
        api = session.api("route53")
        items = _zone_items(api)
        index = indexed_tags(session, GLOBAL, "route53:hostedzone") if items else {}
        known = {id: index[f"hostedzone/{id}"] for id in items if f"hostedzone/{id}" in index}
        tags = read_tags(listing, items, lambda ids: _zone_tags(api, ids), TAGS_A_CALL, known)
        return [_Zone(id, item, tags[id]) for id, item in items.items() if id in tags]

    return listing.memo.once("route53 zones", read)


def _list_zones(session: AwsSession, listing: Listing) -> Iterator[Resource]:
    for zone in _zones(session, listing):
        name, tags = _plain(zone.item["Name"]), {} if isinstance(zone.tags, CloudError) else zone.tags
        # Only a zone with no marker needs its VPC to find an owner, and Route 53 allows few calls.
        unmarked = zone.private and not (zone.owned or zone.hold or isinstance(zone.tags, CloudError))
        yield build(
            listing,
            zone.id,
            zone.tags,
            name=name,
            links=_sole_vpc(session, listing, zone.id) if unmarked else (),
            flags=flags_if({Flag.HOSTED: name.endswith(".hypershift.local") or HIVE_PRIVATE_LINK in tags}),
            hold=zone.hold,
            usage=[("hosted-zone", 1)],
            data={"with_records": zone.owned},
        )


def _sole_vpc(session: AwsSession, listing: Listing, zone: str) -> list[Link]:
    try:
        vpcs = session.api("route53").call("GetHostedZone", Id=zone).get("VPCs", ())
    except CloudError as error:
        if not isinstance(error, Gone):
            listing.partial(error)
        return []
    return [inside("vpc", vpc.get("VPCId", "")) for vpc in vpcs] if len(vpcs) == 1 else []


def _records(api: Api, zone: str, apex: str) -> Iterator[Item]:
    """All but those that the zone cannot be without."""
    for record in api.items("ListResourceRecordSets", "ResourceRecordSets", HostedZoneId=zone):
        if record["Type"] not in ("SOA", "NS") or _plain(record["Name"]) != apex:
            yield record


def _delete_records(api: Api, zone: str, records: Iterable[Item]) -> None:
    """With their exact values, so that the call fails if one has been repointed."""
    changes = [{"Action": "DELETE", "ResourceRecordSet": record} for record in records]
    api.call("ChangeResourceRecordSets", HostedZoneId=zone, ChangeBatch={"Changes": changes})


def _change_batches(records: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    values = characters = 0
    for record in records:
        own = _values(record)
        if batch and (values + len(own) > BATCH_VALUES or characters + sum(map(len, own)) > BATCH_CHARACTERS):
            yield batch
            batch, values, characters = [], 0, 0
        batch.append(record)
        values, characters = values + len(own), characters + sum(map(len, own))
    if batch:
        yield batch


def _delete_zone(session: AwsSession, zone: Resource) -> None:
    """The records of any other zone are planned one by one, and one that stays holds it."""
    api = session.api("route53")
    if zone.data["with_records"] and _owned(dict(zone.tags)):
        # An alias to a record of the same zone has to go before that record.
        records = sorted(_records(api, zone.id, zone.name), key=lambda record: "AliasTarget" not in record)
        for batch in _change_batches(records):
            with suppress(Gone):
                _delete_records(api, zone.id, batch)
    api.call("DeleteHostedZone", Id=zone.id)


def _reread_zone(session: AwsSession, zone: Resource) -> Resource:
    tags = _zone_tags(session.api("route53"), [zone.id])
    if zone.id not in tags:
        raise CloudError("the reply left out its tags")
    return retagged(zone, tags[zone.id])


def _untag_zone(session: AwsSession, zone: Resource, key: str, value: str) -> None:
    api = session.api("route53")
    api.call("ChangeTagsForResource", ResourceType="hostedzone", ResourceId=zone.id, RemoveTagKeys=[key])


def _list_records(session: AwsSession, listing: Listing) -> Iterator[Resource]:
    def read(zone: _Zone) -> list[Resource]:
        found: list[Resource] = []
        try:
            for record in _records(session.api("route53"), zone.id, _plain(zone.item["Name"])):
                found.append(_record(listing, zone, record))
        except CloudError as error:
            if not isinstance(error, Gone):
                listing.partial(error)
        return found

    zones = [zone for zone in _zones(session, listing) if not (zone.private and zone.owned)]
    for records in listing.map(read, zones):
        yield from records


def _record(listing: Listing, zone: _Zone, record: Item) -> Resource:
    policy = "a traffic policy manages it" if record.get("TrafficPolicyInstanceId") else ""
    return listing.resource(
        _record_id(zone.id, record),
        name=_plain(record["Name"]),
        uid=_digest(record),
        # Without the zone's tags, it is not known whose the record is.
        tags_error=f"its zone's tags: {zone.tags}" if isinstance(zone.tags, CloudError) else "",
        links=[(part_of if zone.owned else inside)("hosted-zone", zone.id), *_targets(listing, record)],
        hold=zone.hold or policy,
        data={"zone": zone.id, "zone_size": zone.item.get("ResourceRecordSetCount", 0), "record": record},
    )


def _record_id(zone: str, record: Item) -> str:
    return "/".join(filter(None, [zone, _plain(record["Name"]), record["Type"], record.get("SetIdentifier")]))


def _digest(record: Item) -> str:
    """A record that is repointed is a new one."""
    return hashlib.sha256(json.dumps(sorted(_values(record))).encode()).hexdigest()[:16]


def _values(record: Item) -> list[str]:
    alias = record.get("AliasTarget")
    return [alias["DNSName"]] if alias else [entry["Value"] for entry in record.get("ResourceRecords", ())]


def _targets(listing: Listing, record: Item) -> Iterator[Link]:
    for value in _values(record) if record["Type"] in ("A", "AAAA", "CNAME") else ():
        host = _plain(value).removeprefix("dualstack.")
        if balancer := _BALANCER_HOST.fullmatch(host):
            # A balancer of a region that is not scanned would look deleted.
            if (balancer["network"] or balancer["classic"]) in listing.account.regions:
                yield uses("network-load-balancer" if balancer["network"] else "classic-load-balancer", host)
        elif record["Type"] == "A" and "AliasTarget" not in record:
            yield uses("elastic-ip", host)  # whoever got the released address would get the name's traffic


def _remaining_records(session: AwsSession, records: Sequence[Resource]) -> Collection[str]:
    api, found = session.api("route53"), set()
    for zone, group in grouped(records, lambda record: record.data["zone"]).items():
        with suppress(Gone):
            if len(group) * RECORDS_A_PAGE < group[0].data["zone_size"]:
                items = [item for record in group for item in _page_from(api, zone, record.data["record"])]
            else:
                items = list(api.items("ListResourceRecordSets", "ResourceRecordSets", HostedZoneId=zone))
            found |= {(_record_id(zone, item), _digest(item)) for item in items}
    return {record.id for record in records if (record.id, record.uid) in found}


def _page_from(api: Api, zone: str, record: Item) -> list[Item]:
    start = {"StartRecordName": record["Name"], "StartRecordType": record["Type"]}
    return list(api.call("ListResourceRecordSets", HostedZoneId=zone, **start)["ResourceRecordSets"])


_READ_ZONES = (*permissions("route53", "ListHostedZones", "ListTagsForResources"), INDEX_PERMISSION)

KINDS = (
    AwsKind(
        name="hosted-zone",
        family=Family.DNS,
        regional=False,
        list=_list_zones,
        delete=_delete_zone,
        untag=_untag_zone,
        remaining=lambda session, zones: _zone_items(session.api("route53")).keys() & {zone.id for zone in zones},
        reread=_reread_zone,
        uses=("vpc",),
        after=("dns-record",),  # the installer finds public records only through the private zone
        read_permissions=(*_READ_ZONES, "route53:GetHostedZone"),
        write_permissions=permissions(
            "route53", "ListResourceRecordSets", "ChangeResourceRecordSets", "DeleteHostedZone", "ChangeTagsForResource"
        ),
    ),
    AwsKind(
        name="dns-record",
        family=Family.DNS,
        regional=False,
        taggable=False,
        free=True,
        list=_list_records,
        delete=lambda session, record: _delete_records(
            session.api("route53"), record.data["zone"], [record.data["record"]]
        ),
        remaining=_remaining_records,
        uses=("hosted-zone", "elastic-ip", *BALANCER_KINDS),
        owned_by_targets=BALANCER_KINDS,
        can_dangle=True,
        read_permissions=(*_READ_ZONES, "route53:ListResourceRecordSets"),
        write_permissions=("route53:ChangeResourceRecordSets",),
    ),
)
