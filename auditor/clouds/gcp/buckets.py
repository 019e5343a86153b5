"""Cloud Storage buckets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from auditor.clouds.base import Family, Kind
from auditor.clouds.errors import Gone, Unavailable
from auditor.clouds.listing import Listing
from auditor.model import GLOBAL, Resource

if TYPE_CHECKING:
    from auditor.clouds.gcp.session import Session

_BATCH = 100  # the most that one batch request may hold


def _bucket_page(token: str | None, client: Any, options: Mapping[str, Any]) -> tuple[list[Any], list[str], str | None]:
    buckets = client.list_buckets(page_token=token, page_size=1000, return_partial_success=True, **options)
    page = next(buckets.pages)
    return list(page), page.unreachable, buckets.next_page_token


def _list(session: Session, listing: Listing) -> Iterator[Resource]:
    token = None
    while True:
        buckets, unreachable, token = session.storage("storage.buckets.list", partial(_bucket_page, token))
        if unreachable:
            listing.partial(Unavailable(f"unreachable: {', '.join(unreachable[:10])}"))
        for bucket in buckets:
            location = (bucket.location or "").lower()
            yield listing.resource(
                bucket.name,
                name=bucket.name,
                region=location if location in session.regions else GLOBAL,
                created=bucket.time_created,
                tags=bucket.labels,
                hold="it has a retention policy" if bucket.retention_period else "",
            )
        if not token:
            return


def _current(session: Session, bucket: Resource) -> Any:
    """The bucket as listed, if it still exists: anyone can take a bucket's name once it is free."""
    with suppress(Gone):
        found = session.storage("storage.buckets.get", lambda client, options: client.get_bucket(bucket.id, **options))
        return found if found.time_created == bucket.created else None
    return None


def _first_objects(bucket: Any, client: Any, options: Mapping[str, Any]) -> list[Any]:
    objects = client.list_blobs(
        bucket, versions=True, page_size=1000, fields="items(name,generation),nextPageToken", **options
    )
    return list(next(objects.pages))


def _delete_objects(bucket: Any, objects: Sequence[Any], client: Any, options: Mapping[str, Any]) -> None:
    with client.batch():
        for one in objects:
            bucket.delete_blob(one.name, generation=one.generation, **options)


def _delete(session: Session, resource: Resource) -> None:
    if (bucket := _current(session, resource)) is None:
        raise Gone(f"{resource.label} is gone")
    while objects := session.storage("storage.objects.list", partial(_first_objects, bucket)):
        for start in range(0, len(objects), _BATCH):
            with suppress(Gone):
                session.storage(
                    "storage.objects.delete", partial(_delete_objects, bucket, objects[start : start + _BATCH])
                )
    session.storage("storage.buckets.delete", lambda client, options: bucket.delete(**options))


KINDS: tuple[Kind[Session], ...] = (
    Kind(
        name="bucket",
        family=Family.BUCKET,
        regional=False,
        list=_list,
        delete=_delete,
        remaining=lambda session, buckets: {bucket.id for bucket in buckets if _current(session, bucket) is not None},
        read_permissions=("storage.buckets.list",),
        write_permissions=(
            "storage.buckets.get",
            "storage.buckets.delete",
            "storage.objects.list",
            "storage.objects.delete",
        ),
    ),
)
