"""Cloud DNS zones and records. A record holds no infraID, so its target says whose it is."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import TYPE_CHECKING

from auditor.clouds.base import Family, Kind
from auditor.clouds.errors import CloudError, Gone
from auditor.clouds.gcp import apis
from auditor.clouds.gcp.balancers import endpoint_of
from auditor.clouds.gcp.compute import index, look_at
from auditor.clouds.gcp.naming import INSTALLERS_ADDRESS, INSTALLERS_ZONE, generated
from auditor.clouds.gcp.paths import Item, last, path_of
from auditor.clouds.links import inside, part_of, uses
from auditor.clouds.listing import Listing
from auditor.model import Link, Resource

if TYPE_CHECKING:
    from auditor.clouds.gcp.session import Session

_CLUSTER_RECORD = re.compile(r"(api|api-int|\*\.apps)\..+")
_HOLDERS = {"address": apis.ADDRESSES, "forwarding-rule": apis.RULES}
_CHANGE = 100  # the default limit on deletions in one change


def _url(session: Session, zone: str = "") -> str:
    return f"dns/v1/{session.parent}/managedZones/{zone}".removesuffix("/")


def _zones(session: Session, listing: Listing) -> list[Item]:
    items = session.rest_items("dns", _url(session), "dns.managedZones.list", "managedZones")
    return listing.memo.once("dns zones", lambda: list(items))


def _records(session: Session, zone: str, domain: str) -> list[Item]:
    """Less the apex's NS and SOA, which go with the zone."""
    items = session.rest_items("dns", f"{_url(session, zone)}/rrsets", "dns.resourceRecordSets.list", "rrsets")
    return [item for item in items if item["name"] != domain or item["type"] not in ("NS", "SOA")]


def _networks(zone: Item) -> list[str]:
    return [path_of(one["networkUrl"]) for one in zone.get("privateVisibilityConfig", {}).get("networks", ())]


def _is_one_clusters(zone: Item) -> bool:
    """Whether the installer made it, so that its records are its parts."""
    marks = {value for key, value in zone.get("labels", {}).items() if key.startswith("kubernetes-io-cluster-")}
    made = marks == {"owned"} or (not marks and bool(INSTALLERS_ZONE.fullmatch(zone["name"])))
    return made and zone.get("visibility") == "private"


def _list_zones(session: Session, listing: Listing) -> Iterator[Resource]:
    for zone in _zones(session, listing):
        yield listing.resource(
            zone["name"],
            name=zone["name"],
            uid=zone["id"],
            created=zone.get("creationTime"),
            tags=zone.get("labels"),
            links=[uses("network", network) for network in _networks(zone)],
            hold="Service Directory manages it" if "serviceDirectoryConfig" in zone else "",
            usage=[("dns-zone", 1)],
            data={"domain": zone["dnsName"], "records_are_parts": _is_one_clusters(zone)},
        )


def _record_id(zone: Item, record: Item) -> str:
    return f"{zone['name']}/{record['name'].removesuffix('.')}/{record['type']}"


@dataclass(frozen=True)
class _Targets:
    """Finds what a record in a shared zone is aimed at."""

    session: Session
    listing: Listing
    twins: dict[tuple[str, str], list[tuple[Item, Item]]]  # the clusters' own zones and records, by name and type

    def links(self, zone: Item, record: Item) -> list[Link]:
        if record["type"] not in ("A", "AAAA"):
            return []
        ips = record.get("rrdatas", ())
        held = [self._holder(zone, ip) for ip in ips]
        if any(held):
            # An IP of somebody else's among them makes a link that leads nowhere, and so leaves it without an owner.
            return [link or self._absent(zone, ip) for ip, link in zip(ips, held, strict=True)]
        if any(look_at(self.session, self.listing, holders).missed for holders in _HOLDERS.values()):
            return []
        twins = self.twins.get((record["name"], record["type"]), [])
        if ips and len(twins) == 1 and set(twins[0][1].get("rrdatas", ())) == set(ips):
            return [uses("dns-record", _record_id(*twins[0]))]
        was_here = bool(twins) and self.listing.account.infer
        is_here = self.session.account.records_point_here and _CLUSTER_RECORD.fullmatch(record["name"])
        return [self._absent(zone, ip) for ip in ips] if was_here or is_here else []

    def _holder(self, zone: Item, ip: str) -> Link | None:
        """The link to what has the IP in this project."""
        addresses, rules = (index(self.session, self.listing, one, endpoint_of) for one in _HOLDERS.values())
        for alias in (*(f"{network}/{ip}" for network in _networks(zone)), ip):
            # A person's address outlives the cluster that borrowed it, and so does a record that names it.
            borrowed = any(
                not generated(one) and not INSTALLERS_ADDRESS.fullmatch(one["name"]) for one in addresses.get(alias, ())
            )
            kind, holders = ("forwarding-rule", rules) if alias in rules and not borrowed else ("address", addresses)
            if alias in holders:
                return uses(kind, alias)
        return None

    def _absent(self, zone: Item, ip: str) -> Link:
        networks = _networks(zone)
        internal = len(networks) == 1 and not ip_address(ip).is_global
        return uses("forwarding-rule", f"{networks[0]}/{ip}" if internal else ip)


def _list_records(session: Session, listing: Listing) -> Iterator[Resource]:
    def read(zone: Item) -> list[Item]:
        try:
            return _records(session, zone["name"], zone["dnsName"])
        except Gone:
            return []
        except CloudError as error:
            listing.partial(error)
            return []

    special = {"forwardingConfig", "peeringConfig", "serviceDirectoryConfig"}
    zones = [zone for zone in _zones(session, listing) if not special & zone.keys()]
    pairs = [(zone, one) for zone, some in zip(zones, listing.map(read, zones), strict=True) for one in some]
    targets = _Targets(session, listing, {})
    for zone, record in pairs:
        if _is_one_clusters(zone):
            targets.twins.setdefault((record["name"], record["type"]), []).append((zone, record))
    for zone, record in pairs:
        if _is_one_clusters(zone):
            links = [part_of("dns-zone", zone["name"])]
        else:
            links = [inside("dns-zone", zone["name"]), *targets.links(zone, record)]
        yield listing.resource(
            _record_id(zone, record),
            name=record["name"].removesuffix("."),
            uid=_fingerprint(record),
            links=links,
            data={"zone": zone["name"]},
        )


def _fingerprint(record: Item) -> str:
    """A record has no id and no time: one that is aimed elsewhere is another record."""
    values = [sorted(record.get("rrdatas", ())), record.get("routingPolicy")]
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def _remove(session: Session, zone: str, records: Sequence[Item]) -> None:
    """Cloud DNS refuses a deletion that differs from the stored record, so one changed meanwhile survives."""
    session.rest("POST", "dns", f"{_url(session, zone)}/changes", "dns.changes.create", {"deletions": records})


def _current_record(session: Session, record: Resource) -> list[Item]:
    path, query = f"{_url(session, record.data['zone'])}/rrsets", {"name": f"{record.name}.", "type": last(record.id)}
    with suppress(Gone):
        found = session.rest_items("dns", path, "dns.resourceRecordSets.list", "rrsets", **query)
        return list(found)
    return []


def _delete_record(session: Session, record: Resource) -> None:
    if not (current := _current_record(session, record)):
        raise Gone(f"{record.label} is gone")
    if _fingerprint(current[0]) != record.uid:
        raise CloudError("it has been aimed elsewhere since it was listed")
    _remove(session, record.data["zone"], current)


def _current_zone(session: Session, zone: Resource) -> Item | None:
    with suppress(Gone):
        found = session.rest("GET", "dns", _url(session, zone.id), "dns.managedZones.get")
        return found if found["id"] == zone.uid else None
    return None


def _delete_zone(session: Session, zone: Resource) -> None:
    if not _current_zone(session, zone):
        raise Gone(f"{zone.label} is gone")
    while zone.data["records_are_parts"] and (records := _records(session, zone.id, zone.data["domain"])):
        for start in range(0, len(records), _CHANGE):
            with suppress(Gone):
                _remove(session, zone.id, records[start : start + _CHANGE])
    session.rest("DELETE", "dns", _url(session, zone.id), "dns.managedZones.delete")


def _unlabel_zone(session: Session, zone: Resource, key: str, value: str) -> None:
    labels = (_current_zone(session, zone) or {}).get("labels", {})
    if labels.get(key) == value:
        # Right whether a patch merges the labels or replaces them.
        session.rest(
            "PATCH", "dns", _url(session, zone.id), "dns.managedZones.update", {"labels": {**labels, key: None}}
        )


KINDS: tuple[Kind[Session], ...] = (
    Kind(
        name="dns-zone",
        family=Family.DNS,
        regional=False,
        list=_list_zones,
        delete=_delete_zone,
        untag=_unlabel_zone,
        remaining=lambda session, zones: {zone.id for zone in zones if _current_zone(session, zone)},
        uses=("network",),
        read_permissions=("dns.managedZones.list",),
        write_permissions=("dns.managedZones.get", "dns.managedZones.delete", "dns.managedZones.update"),
    ),
    Kind(
        name="dns-record",
        family=Family.DNS,
        regional=False,
        taggable=False,
        free=True,
        list=_list_records,
        delete=_delete_record,
        remaining=lambda session, records: {record.id for record in records if _current_record(session, record)},
        uses=("dns-zone", "dns-record", *_HOLDERS),
        owned_by_targets=("dns-record", *_HOLDERS),
        can_dangle=True,
        read_permissions=("dns.managedZones.list", "dns.resourceRecordSets.list"),
        write_permissions=("dns.changes.create", "dns.resourceRecordSets.delete"),
    ),
)
