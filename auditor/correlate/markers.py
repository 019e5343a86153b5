"""Reads cluster markers out of tags."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from auditor.clouds import get_cloud
from auditor.clouds.naming import Marker, Meaning
from auditor.model import Resource

Tag = tuple[str, str]
Reading = tuple[Meaning, str]


@dataclass(slots=True)
class Marks:
    owned: dict[str, Tag] = field(default_factory=dict)
    shared: dict[str, list[Tag]] = field(default_factory=dict)
    uuids: dict[str, Tag] = field(default_factory=dict)
    hosted: bool = False


def read_marks(resources: Iterable[Resource]) -> dict[str, Marks]:
    """By key, for the resources that have any."""
    known: dict[tuple[str, Tag], list[Reading]] = {}
    found: dict[str, Marks] = {}
    for resource in resources:
        readings = []
        for tag in resource.tags:
            if (resource.cloud, tag) not in known:
                known[resource.cloud, tag] = _read_tag(get_cloud(resource.cloud).markers, tag)
            readings += [(meaning, infra_id, tag) for meaning, infra_id in known[resource.cloud, tag]]
        if readings:
            found[resource.key] = _combine(readings)
    return found


def _combine(readings: list[tuple[Meaning, str, Tag]]) -> Marks:
    marks = Marks()
    for meaning, infra_id, tag in readings:
        if meaning is Meaning.HOSTED:
            marks.hosted = True
        elif meaning is Meaning.UUID:
            marks.uuids[infra_id] = tag
        elif meaning is Meaning.OWNED:
            marks.owned.setdefault(infra_id, tag)
        else:
            marks.shared.setdefault(infra_id, []).append(tag)
    for infra_id in marks.owned.keys() & marks.shared.keys():
        # Some borrowing markers are put on owned networks too. The word itself is never said of one.
        denied = any(value.strip().lower() == "shared" for _, value in marks.shared[infra_id])
        del (marks.owned if denied else marks.shared)[infra_id]
    return marks


def _read_tag(markers: tuple[Marker, ...], tag: Tag) -> list[Reading]:
    key, value = tag[0].strip().lower(), tag[1].strip().lower()
    readings, unexplained = [], ""
    for marker in markers:
        before, slot, after = marker.key.lower().partition("{id}")
        if slot:
            infra_id = key[len(before) : len(key) - len(after)]
            if not (infra_id and key.startswith(before) and key.endswith(after)):
                continue
        elif key == before:
            infra_id = value if marker.value == "{id}" else ""
        else:
            continue
        if marker.value in ("*", "{id}") or marker.value.lower() == value:
            if infra_id or marker.meaning is Meaning.HOSTED:
                readings.append((marker.meaning, infra_id))
        elif slot:
            unexplained = infra_id
    # A cluster's key with a value that we do not know ties the resource to it, but proves no ownership.
    return readings or ([(Meaning.SHARED, unexplained)] if unexplained else [])
