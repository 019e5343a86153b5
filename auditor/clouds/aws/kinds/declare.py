"""What turns a short declaration into a `Kind`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jmespath

from auditor.clouds.aws.operations import permission, permissions
from auditor.clouds.aws.session import Api, AwsSession, Item
from auditor.clouds.aws.tags import batches, build, tag_map
from auditor.clouds.base import Kind
from auditor.clouds.errors import CloudError
from auditor.clouds.listing import Listing
from auditor.model import Flag, Resource

AwsKind = Kind[AwsSession]
Fields = dict[str, Any]  # keyword arguments of `Listing.resource`

FILTER_VALUES = 200


@dataclass(frozen=True)
class Source:
    """A listing call. `items` and `state` are JMESPath expressions."""

    operation: str
    items: str
    id_key: str
    id_filter: str = ""  # unlike a list of ids, a filter does not fail when one of them is gone
    filters_key: str = "Filters"
    state: str = "State"
    gone: tuple[str, ...] = ("deleted",)
    params: Mapping[str, Any] = field(default_factory=dict)
    service: str = "ec2"
    vital: bool = False  # a reply without the list is an error, since an empty list would doom clusters

    def state_of(self, item: Item) -> str:
        return str(jmespath.search(self.state, item) or "").lower()

    def existing(self, api: Api, **params: Any) -> Iterator[Item]:
        for page in api.pages(self.operation, **self.params, **params):
            items = jmespath.search(self.items, page)
            if items is None and self.vital:
                raise CloudError(f"{permission(self.service, self.operation)}: the reply holds no list")
            yield from (item for item in items or () if self.state_of(item) not in self.gone)

    def by_id(self, api: Api, ids: Sequence[str]) -> Iterator[Item]:
        for batch in batches(ids, FILTER_VALUES):
            yield from self.existing(api, **{self.filters_key: [{"Name": self.id_filter, "Values": list(batch)}]})

    def remaining(self, session: AwsSession, resources: Sequence[Resource]) -> Collection[str]:
        found: set[str] = set()
        for region, group in grouped(resources, lambda resource: resource.region).items():
            api, ids = session.api(self.service, region), [resource.id for resource in group]
            items = self.by_id(api, ids) if self.id_filter else self.existing(api)
            found |= {item[self.id_key] for item in items}.intersection(ids)
        return found


def grouped(resources: Iterable[Resource], key: Callable[[Resource], str]) -> dict[str, list[Resource]]:
    groups = defaultdict(list)
    for resource in resources:
        groups[key(resource)].append(resource)
    return groups


def declare(
    name: str,
    source: Source,
    read: Callable[[Item, Api], Fields],
    delete: str,
    *,
    deleter: Callable[[Api, Resource], object] | None = None,
    reads: tuple[str, ...] = (),
    writes: tuple[str, ...] = (),
    **declared: Any,
) -> AwsKind:
    """A regional kind whose listing carries its tags.

    `delete` is the operation, which is sent the id under the source's `id_key` unless there is a `deleter`.
    `reads` and `writes` are the service's other operations that auditing and collecting take.
    """

    def list_all(session: AwsSession, listing: Listing) -> Iterator[Resource]:
        api = session.api(source.service, listing.region)
        for item in source.existing(api):
            yield described(listing, api, source, item, read(item, api))

    def delete_one(session: AwsSession, resource: Resource) -> None:
        api = session.api(source.service, resource.region)
        if deleter:
            deleter(api, resource)
        else:
            params: Item = {source.id_key: resource.id}
            api.call(delete, **params)

    if source.service == "ec2" and declared.setdefault("untag", _untag):
        writes += ("DeleteTags",)
    return Kind(
        name=name,
        delete=delete_one,
        read_permissions=permissions(source.service, source.operation, *reads),
        write_permissions=permissions(source.service, delete, *writes),
        **{"list": list_all, "remaining": source.remaining, **declared},
    )


def described(listing: Listing, api: Api, source: Source, item: Item, fields: Fields) -> Resource:
    """Adds what all such listings tell in the same way: state, tags, owner and managing service."""
    if (item.get("OwnerId") or api.session.account_id) != api.session.account_id:
        fields["flags"] = (*fields.get("flags", ()), Flag.FOREIGN)
    operator = item.get("Operator") or {}
    if operator.get("Managed"):
        fields["hold"] = f"{operator.get('Principal') or 'an AWS service'} manages it"
    tags = tag_map(item.get("Tags") or item.get("TagSet"))
    if "name" in fields:
        fields["mentions"] = [tags.get("Name")]
    return build(listing, item[source.id_key], tags, state=source.state_of(item), **fields)


def _untag(session: AwsSession, resource: Resource, key: str, value: str) -> None:
    # With the value, so that a marker that has changed since the scan stays.
    session.api("ec2", resource.region).call("DeleteTags", Resources=[resource.id], Tags=[{"Key": key, "Value": value}])
