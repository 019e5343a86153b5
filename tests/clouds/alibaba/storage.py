"""The OSS operations of the stand-in, which speak XML over REST."""

from urllib.parse import quote, unquote
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from tests.clouds.alibaba.actions import Refused
from tests.clouds.alibaba.state import ACCOUNT

PERMISSIONS = {"GetBucketTags": "GetBucketTagging", "DeleteMultipleObjects": "DeleteObjectVersion"}
_BY_PARAMETER = {
    "tagging": "GetBucketTags",
    "versions": "ListObjectVersions",
    "uploads": "ListMultipartUploads",
    "delete": "DeleteMultipleObjects",
    "uploadId": "AbortMultipartUpload",
}


def operation_of(request):
    usual = "DeleteBucket" if request.method == "DELETE" else "ListBuckets"
    return next((name for parameter, name in _BY_PARAMETER.items() if parameter in request.query), usual)


def xml(tag, value):
    if isinstance(value, list):
        return "".join(xml(tag, one) for one in value)
    inner = "".join(xml(*pair) for pair in value.items()) if isinstance(value, dict) else escape(str(value))
    return f"<{tag}>{inner}</{tag}>"


def _page(cloud, entries, after, size):
    size = min(int(size or 100), cloud.page_cap)
    entries = sorted(entry for entry in entries if entry > after)
    more = len(entries) > size
    return entries[:size], {"IsTruncated": str(more).lower()}, entries[size - 1] if more else None


def serve(cloud, operation, request):
    query = request.query
    if operation == "ListBuckets":
        names = [bucket.id for bucket in cloud.all("bucket")]
        names, reply, last = _page(cloud, names, query.get("marker", ""), query.get("max-keys"))
        things = [cloud.things[name] for name in names]
        buckets = [one.item | {"Region": one.region, "Location": f"oss-{one.region}"} for one in things]
        for item in buckets:
            item["CreationDate"] = item["CreationDate"].replace("Z", ".000Z")
        reply |= {"NextMarker": last or [], "Owner": {"ID": ACCOUNT}, "Buckets": {"Bucket": buckets}}
        return xml("ListAllMyBucketsResult", reply)

    name, _, key = unquote(request.path[1:]).partition("/")
    bucket = cloud.things.get(name)
    if not bucket:
        raise Refused("NoSuchBucket", status=404)
    if f"/{bucket.region}/oss/" not in request.headers["authorization"]:
        raise Refused("AccessDenied", "The bucket must be addressed in its own region.", 403)

    if operation == "GetBucketTags":
        return xml("Tagging", {"TagSet": {"Tag": [{"Key": k, "Value": v} for k, v in bucket.tags.items()]}})
    if operation == "ListObjectVersions":
        after = (query.get("key-marker", ""), query.get("version-id-marker", ""))
        found, reply, last = _page(cloud, bucket.versions, after, query.get("max-keys"))
        entries = [{"Key": quote(key), "VersionId": version} for key, version in found]
        reply |= {"NextKeyMarker": quote(last[0]), "NextVersionIdMarker": last[1]} if last else {}
        reply |= {"EncodingType": "url", "Version": entries[::2], "DeleteMarker": entries[1::2]}
        return xml("ListVersionsResult", reply)
    if operation == "ListMultipartUploads":
        after = (query.get("key-marker", ""), query.get("upload-id-marker", ""))
        found, reply, last = _page(cloud, bucket.uploads, after, query.get("max-uploads"))
        reply |= {"NextKeyMarker": last[0], "NextUploadIdMarker": last[1]} if last else {}
        return xml("ListMultipartUploadsResult", reply | {"Upload": [{"Key": k, "UploadId": u} for k, u in found]})
    if operation == "DeleteMultipleObjects":
        objects = ElementTree.fromstring(request.body).findall("Object")
        if len(objects) > 1000:
            raise Refused("MalformedXML")
        bucket.versions -= {(one.findtext("Key"), one.findtext("VersionId")) for one in objects}
    elif operation == "AbortMultipartUpload":
        if (key, query["uploadId"]) not in bucket.uploads:
            raise Refused("NoSuchUpload", status=404)
        bucket.uploads.remove((key, query["uploadId"]))
    elif bucket.versions or bucket.uploads:
        raise Refused("BucketNotEmpty", status=409)
    else:
        cloud.remove(bucket)
    return ""
