"""OSS buckets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from auditor.clouds.alibaba.declare import Scope, unreadable_tags
from auditor.clouds.alibaba.services import OSS, Action
from auditor.clouds.base import Family, Kind
from auditor.clouds.errors import CloudError, Gone
from auditor.clouds.listing import Listing
from auditor.model import GLOBAL, Resource

if TYPE_CHECKING:
    from auditor.clouds.alibaba.session import AlibabaSession

PAGE = 1000
GET_TAGS = OSS("GetBucketTags")


def _pages(session: AlibabaSession, action: Action, region: str, markers: Sequence[str], **fixed: Any) -> Iterator[Any]:
    position: dict[str, str | None] = {}
    while True:
        page = session.storage(action, region, **fixed, **position)
        yield page
        if not page.is_truncated:
            return
        following = {marker: getattr(page, f"next_{marker}") for marker in markers}
        if following == position or not any(following.values()):
            raise CloudError(f"{action.name}: the list goes on, but the reply leads to no new page")
        position = following


def _bucket_pages(session: AlibabaSession) -> Iterator[list[Any]]:
    for page in _pages(session, OSS("ListBuckets"), GLOBAL, ["marker"], max_keys=PAGE):
        if page.owner is None:
            raise CloudError("ListBuckets: the reply is no list of buckets")
        yield page.buckets or []


def _bucket(scope: Scope, bucket: Any) -> Resource:
    region, tags, tags_error = bucket.region or bucket.location.removeprefix("oss-"), {}, ""
    try:
        tagging = scope.session.storage(GET_TAGS, region, bucket=bucket.name).tagging
        if tagging and tagging.tag_set:
            tags = {tag.key: tag.value or "" for tag in tagging.tag_set.tags or ()}
    except Gone:
        raise
    except CloudError as error:
        tags_error = unreadable_tags(error)
    return scope.resource(
        bucket.name,
        {"ResourceGroupId": bucket.resource_group_id},
        name=bucket.name,
        region=region,
        created=bucket.creation_date,
        tags=tags,
        tags_error=tags_error,
    )


def _list(session: AlibabaSession, listing: Listing) -> Iterator[Resource]:
    scope = Scope(session, listing)
    unscanned = set(session.regions) - set(listing.account.regions)
    for buckets in _bucket_pages(session):
        wanted = [bucket for bucket in buckets if bucket.region not in unscanned]
        yield from scope.each(lambda bucket: _bucket(scope, bucket), wanted, reads=True)


def _delete(session: AlibabaSession, bucket: Resource) -> None:
    """Empties it a page at a time, so that a run that is cut short leaves less for the next."""
    region, name = bucket.region, bucket.id
    markers = ["key_marker", "version_id_marker"]
    for page in _pages(session, OSS("ListObjectVersions"), region, markers, bucket=name, max_keys=PAGE):
        if versions := [(entry.key, entry.version_id) for entry in (page.version or []) + (page.delete_marker or [])]:
            session.storage(OSS("DeleteMultipleObjects"), region, bucket=name, objects=versions, quiet=True)
    markers = ["key_marker", "upload_id_marker"]
    for page in _pages(session, OSS("ListMultipartUploads"), region, markers, bucket=name, max_uploads=PAGE):
        for upload in page.uploads or ():
            with suppress(Gone):
                which = {"key": upload.key, "upload_id": upload.upload_id}
                session.storage(OSS("AbortMultipartUpload"), region, bucket=name, **which)
    session.storage(OSS("DeleteBucket"), region, bucket=name)


def _remaining(session: AlibabaSession, buckets: Sequence[Resource]) -> set[str]:
    return {bucket.name for page in _bucket_pages(session) for bucket in page} & {bucket.id for bucket in buckets}


KINDS: tuple[Kind[AlibabaSession], ...] = (
    Kind(
        name="bucket",
        family=Family.BUCKET,
        regional=False,
        list=_list,
        delete=_delete,
        remaining=_remaining,
        uses=("resource-group",),
        read_permissions=("oss:ListBuckets", *GET_TAGS.permissions),
        write_permissions=(
            *("oss:ListObjectVersions", "oss:DeleteObject", "oss:DeleteObjectVersion"),
            *("oss:ListMultipartUploads", "oss:AbortMultipartUpload", "oss:DeleteBucket"),
        ),
    ),
)
