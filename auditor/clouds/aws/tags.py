"""Reading tags, and what they say about a resource besides its owner."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from auditor.clouds.aws.naming import marked_hosted
from auditor.clouds.aws.session import AwsSession, Item
from auditor.clouds.errors import CloudError, Gone
from auditor.clouds.listing import Listing, as_tags
from auditor.model import Flag, Resource

TagMap = dict[str, str]
INDEX_PERMISSION = "tag:GetResources"

_MANAGERS = {
    "aws:cloudformation:stack-name": "it belongs to the CloudFormation stack {}; delete the stack",
    "aws:backup:source-resource": "AWS Backup manages it",
    "aws:dlm:lifecycle-policy-id": "the Data Lifecycle Manager policy {} manages it",
}


def tag_map(tags: Iterable[Item] | None) -> TagMap:
    return {tag["Key"]: tag.get("Value", "") for tag in tags or ()}


def build(listing: Listing, id: str, tags: TagMap | CloudError, **fields: Any) -> Resource:
    """`Listing.resource`, with the hold and flags that the tags imply. The name defaults to the Name tag."""
    if isinstance(tags, CloudError):
        return listing.resource(id, tags_error=str(tags), **fields)
    fields.setdefault("name", tags.get("Name"))
    fields["hold"] = fields.get("hold") or _hold(tags)
    fields["flags"] = (*fields.get("flags", ()), *_flags(tags))
    return listing.resource(id, tags=tags, **fields)


def retagged(resource: Resource, tags: TagMap) -> Resource:
    hold, flags = resource.hold or _hold(tags), resource.flags.union(_flags(tags))
    return replace(resource, tags=as_tags(tags), tags_error="", hold=hold, flags=flags)


def flags_if(conditions: Mapping[Flag, object]) -> list[Flag]:
    return [flag for flag, holds in conditions.items() if holds]


def _hold(tags: TagMap) -> str:
    if ("rosa_role_prefix" in tags or "rosa_role_type" in tags) and "rosa_cluster_id" not in tags:
        return "it is one of ROSA's account-wide roles or policies, which clusters share"
    return next((reason.format(tags[key]) for key, reason in _MANAGERS.items() if key in tags), "")


def _flags(tags: TagMap) -> tuple[Flag, ...]:
    return (Flag.HOSTED,) if marked_hosted(tags) else ()


def indexed_tags(session: AwsSession, region: str, resource_type: str) -> dict[str, TagMap]:
    """Tags from the tagging API, by the ARN's last part. It is only a short cut: it omits some, and lags."""
    api = session.api("resourcegroupstaggingapi", region)
    found: dict[str, TagMap] = {}
    try:
        for entry in api.items("GetResources", "ResourceTagMappingList", ResourceTypeFilters=[resource_type]):
            if entry.get("Tags"):
                found[entry["ResourceARN"].split(":", 5)[5]] = tag_map(entry["Tags"])
    except CloudError:
        pass  # the owning service is asked for whatever is missing, and its failure is reported
    return found


def read_tags(
    listing: Listing,
    ids: Iterable[str],
    read: Callable[[Sequence[str]], Mapping[str, TagMap]],
    batch_size: int = 1,
    known: Mapping[str, TagMap] | None = None,
) -> dict[str, TagMap | CloudError]:
    """Each id's tags, or why they are unreadable. An id that has vanished since it was listed is left out."""

    def read_batch(batch: Sequence[str]) -> dict[str, TagMap | CloudError]:
        try:
            reply = read(batch)
        except Gone:
            # One that is missing fails the whole batch.
            singles = [read_batch([id]) for id in batch] if len(batch) > 1 else []
            return {id: tags for single in singles for id, tags in single.items()}
        except CloudError as error:
            return dict.fromkeys(batch, error)
        return {id: reply.get(id, CloudError("the reply left out its tags")) for id in batch}

    found: dict[str, TagMap | CloudError] = dict(known or {})
    for result in listing.map(read_batch, batches([id for id in ids if id not in found], batch_size)):
        found.update(result)
    return found


def batches(ids: Sequence[str], size: int) -> list[Sequence[str]]:
    return [ids[start : start + size] for start in range(0, len(ids), size)]
