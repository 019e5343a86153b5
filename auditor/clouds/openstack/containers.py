"""Swift's containers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING
from urllib.parse import quote

from auditor.clouds.base import Family, Kind
from auditor.clouds.errors import CloudError, Denied, Gone, InUse
from auditor.clouds.listing import Listing
from auditor.clouds.openstack.api import Api, segment
from auditor.clouds.openstack.services import SWIFT
from auditor.model import Resource

if TYPE_CHECKING:
    from auditor.clouds.openstack.session import OpenStackSession

OBJECTS_A_PAGE = 1000
READER, OPERATOR = "a role in Swift's project_reader_roles", "a role in Swift's operator_roles"

_METADATA = "x-container-meta-"
# Deleting an object from such a container writes to another.
_ENTANGLED = ("x-versions-location", "x-history-location", "x-container-sync-to")


def _names(api: Api, path: str, **query: int) -> Iterator[list[str]]:
    """Pages of an account's containers, or of a container's objects. Only an empty page marks the end."""
    marker = ""
    while True:
        reply = api.request(SWIFT, "GET", path, READER, params={"format": "json", "marker": marker, **query})
        try:
            names = [entry["name"] for entry in reply.json()] if reply.status_code != 204 else []
        except (KeyError, TypeError, ValueError):
            raise CloudError(f"Swift GET /{path}: the reply is not a listing") from None
        if not names:
            return
        if names[-1] == marker:
            raise CloudError(f"Swift GET /{path}: the same page came twice")
        yield names
        marker = names[-1]


def _headers(api: Api, container: str) -> Mapping[str, str]:
    reply = api.request(SWIFT, "HEAD", segment(container), READER)
    return {name.lower(): value for name, value in reply.headers.items()}


def _uid(headers: Mapping[str, str]) -> str:
    """A container that is made again soon keeps its old X-Timestamp. Last-Modified moves, though not with objects."""
    return f"{headers.get('x-timestamp', '')} {headers.get('last-modified', '')}".strip()


def _created(headers: Mapping[str, str]) -> datetime | None:
    moments = [float(headers.get("x-timestamp", 0))]
    if modified := headers.get("last-modified"):
        moments.append(parsedate_to_datetime(modified).timestamp() - 1)  # Swift rounds it up
    return datetime.fromtimestamp(max(moments), UTC) if any(moments) else None


def _describe(api: Api, listing: Listing, name: str) -> Resource | None:
    try:
        headers = _headers(api, name)
        size, created = int(headers.get("x-container-bytes-used", 0)), _created(headers)
    except Gone:  # an account's listing lags
        return None
    except (CloudError, ValueError) as error:
        return listing.resource(name, name=name, tags_error=str(error))
    entangled = any(map(headers.get, _ENTANGLED)) or headers.get("x-versions-enabled", "").lower() == "true"
    return listing.resource(
        name,
        name=name,
        uid=_uid(headers),
        created=created,
        tags={
            key.removeprefix(_METADATA): value
            for key, value in headers.items()
            if key.startswith(_METADATA) and "temp-url-key" not in key  # that key signs URLs
        },
        hold="it is versioned or synchronised, so emptying it would change another container" if entangled else "",
        usage=[("container", size / 2**30)],
    )


def _list(session: OpenStackSession, listing: Listing) -> Iterator[Resource]:
    api = Api(session, listing.region)
    account = re.search(r"/AUTH_([0-9a-f]{32})$", session.endpoint(SWIFT, listing.region))
    if account and account[1] != session.project:
        raise CloudError(f"Swift's endpoint is the account of another project, {account[1]}")
    with suppress(Gone):  # an account exists from its first container on
        for names in _names(api, ""):
            yield from filter(None, listing.map(lambda name: _describe(api, listing, name), names))


def _bulk_delete(api: Api, container: str, names: Sequence[str]) -> int | None:
    """How many it dealt with, which may be only the first few; None if this Swift cannot delete in bulk."""
    reply = api.request(
        SWIFT,
        "POST",
        "",
        OPERATOR,
        params={"bulk-delete": "true"},
        headers={"Content-Type": "text/plain", "Accept": "application/json"},
        data="".join(f"{quote(f'{container}/{name}')}\n" for name in names),
    )
    try:
        result = reply.json()
        done, errors = int(result["Number Deleted"]) + int(result["Number Not Found"]), result["Errors"]
    except (KeyError, TypeError, ValueError):
        return None
    status = str(result.get("Response Status", ""))
    if status.startswith("413") and len(names) > 1:
        return _bulk_delete(api, container, names[: len(names) // 2])
    if errors and errors[0][1].startswith(("401", "403")):
        raise Denied(f"Swift refused to delete {errors[0][0]}: {errors[0][1]}", OPERATOR)
    if not done:
        raise InUse(f"it holds {names[0]}, which Swift did not delete: {errors[0][1] if errors else status}")
    return done


def _empty(api: Api, container: str) -> None:
    """One pass, a page at a time. What it misses makes the container's delete a conflict, and so brings another."""
    in_bulk = True
    for names in _names(api, segment(container), limit=OBJECTS_A_PAGE):
        while names and in_bulk:
            done = _bulk_delete(api, container, names)
            in_bulk, names = done is not None, names[done or 0 :]
        for name in names:
            with suppress(Gone):
                api.request(SWIFT, "DELETE", f"{segment(container)}/{segment(name)}", OPERATOR)


def _exists(api: Api, container: Resource) -> bool:
    try:
        _headers(api, container.id)
    except Gone:
        return False
    return True


def _delete(session: OpenStackSession, container: Resource) -> None:
    api = Api(session, container.region)
    if _uid(_headers(api, container.id)) != container.uid:
        raise CloudError("it was changed or made anew since it was listed")
    with suppress(Gone):  # only the delete below can say that the container is
        _empty(api, container.id)
    try:
        api.request(SWIFT, "DELETE", segment(container.id), OPERATOR)
    except InUse:
        raise InUse("it still holds objects") from None


KINDS: tuple[Kind[OpenStackSession], ...] = (
    Kind(
        name="container",
        family=Family.BUCKET,
        list=_list,
        delete=_delete,
        remaining=lambda session, some: [one.id for one in some if _exists(Api(session, one.region), one)],
        read_permissions=(READER,),
        write_permissions=(OPERATOR,),
    ),
)
