"""S3 buckets. An audit never lists their objects."""

import re
from collections.abc import Collection, Iterator, Sequence

from auditor.clouds.aws.kinds.declare import AwsKind
from auditor.clouds.aws.operations import permissions
from auditor.clouds.aws.session import Api, AwsSession, Item
from auditor.clouds.aws.tags import INDEX_PERMISSION, TagMap, build, indexed_tags, read_tags, retagged, tag_map
from auditor.clouds.base import Family
from auditor.clouds.errors import CloudError, Gone, InUse
from auditor.clouds.listing import Listing
from auditor.model import Resource

KEYS_A_CALL = 1000
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _buckets(session: AwsSession) -> dict[str, Item]:
    return {item["Name"]: item for item in session.api("s3", session.home).items("ListBuckets", "Buckets")}


def _ours(session: AwsSession, name: str) -> Item:
    """A bucket's name passes to whoever takes it next, so each call says whose it has to be."""
    return {"Bucket": name, "ExpectedBucketOwner": session.account_id}


def _list(session: AwsSession, listing: Listing) -> Iterator[Resource]:
    buckets = _buckets(session)
    regions = {name: item.get("BucketRegion", "") for name, item in buckets.items()}
    unplaced = [name for name, region in regions.items() if not region]
    regions.update(zip(unplaced, listing.map(lambda name: _locate(session, listing, name), unplaced), strict=True))
    regions = {name: region for name, region in regions.items() if region in listing.account.regions}
    indexes = listing.map(lambda region: indexed_tags(session, region, "s3"), sorted(set(regions.values())))
    known = {name: tags for index in indexes for name, tags in index.items() if name in regions}

    def read(names: Sequence[str]) -> dict[str, TagMap]:
        return {name: _tags(session, regions[name], name) for name in names}

    for name, tags in read_tags(listing, regions, read, known=known).items():
        yield build(listing, name, tags, name=name, region=regions[name], created=buckets[name].get("CreationDate"))


def _locate(session: AwsSession, listing: Listing, name: str) -> str:
    try:
        reply = session.api("s3", session.home).call("GetBucketLocation", **_ours(session, name))
    except CloudError as error:
        if not isinstance(error, Gone):
            listing.partial(error)
        return ""
    location: str = reply.get("LocationConstraint") or "us-east-1"
    return "eu-west-1" if location == "EU" else location


def _tags(session: AwsSession, region: str, name: str) -> TagMap:
    reply = session.api("s3", region).call("GetBucketTagging", ignore=("NoSuchTagSet",), **_ours(session, name))
    return tag_map(reply.get("TagSet"))


def _delete(session: AwsSession, bucket: Resource) -> None:
    api, ours = session.api("s3", bucket.region), _ours(session, bucket.id)
    for upload in api.items("ListMultipartUploads", "Uploads", **ours):
        api.prepare("AbortMultipartUpload", Key=upload["Key"], UploadId=upload["UploadId"], **ours)
    _empty(api, ours)
    api.call("DeleteBucket", **ours)


def _empty(api: Api, ours: Item) -> None:
    """Deletes the first page until there is none, so memory stays constant and any run can resume."""
    previous: list[Item] = []
    while True:
        page = api.call("ListObjectVersions", MaxKeys=KEYS_A_CALL, **ours)
        entries = (*page.get("Versions", ()), *page.get("DeleteMarkers", ()))
        versions = [{"Key": entry["Key"], "VersionId": entry.get("VersionId") or "null"} for entry in entries]
        if versions and versions == previous:
            raise InUse("objects that were deleted are listed again; something may be writing to the bucket")
        if batch := [version for version in versions if not _NOT_IN_XML.search(version["Key"])]:
            api.call("DeleteObjects", Delete={"Objects": batch, "Quiet": True}, **ours)
        for version in versions:
            if _NOT_IN_XML.search(version["Key"]):
                api.prepare("DeleteObject", **version, **ours)
        if not versions or not page.get("IsTruncated"):
            return
        previous = versions


def _remaining(session: AwsSession, buckets: Sequence[Resource]) -> Collection[str]:
    return _buckets(session).keys() & {bucket.id for bucket in buckets}


KINDS = (
    AwsKind(
        name="bucket",
        family=Family.BUCKET,
        regional=False,
        list=_list,
        delete=_delete,
        remaining=_remaining,
        reread=lambda session, bucket: retagged(bucket, _tags(session, bucket.region, bucket.id)),
        read_permissions=(*permissions("s3", "ListBuckets", "GetBucketLocation", "GetBucketTagging"), INDEX_PERMISSION),
        write_permissions=(
            *permissions("s3", "ListMultipartUploads", "AbortMultipartUpload", "ListObjectVersions"),
            *permissions("s3", "DeleteObjects", "DeleteBucket"),
            "s3:DeleteObject",
        ),
    ),
)
