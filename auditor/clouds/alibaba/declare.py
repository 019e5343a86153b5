"""What the kinds share: a `Scope` to read from, and `declare`, which builds a Kind around a list call."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from auditor.clouds.alibaba.naming import is_a_clusters_group
from auditor.clouds.alibaba.paging import Item, Query, nested, read
from auditor.clouds.alibaba.queries import RESOURCE_GROUPS
from auditor.clouds.alibaba.services import VPC, Action, Service
from auditor.clouds.base import Kind
from auditor.clouds.errors import CloudError, Denied, Gone
from auditor.clouds.links import inside
from auditor.clouds.listing import Listing
from auditor.model import GLOBAL, Flag, Link, Resource

if TYPE_CHECKING:
    from auditor.clouds.alibaba.session import AlibabaSession

T = TypeVar("T")
R = TypeVar("R")

SUBSCRIPTION = "it is paid for by subscription"
SERVICE_MANAGED = "another Alibaba Cloud service manages it"
MALFORMED = (KeyError, TypeError, ValueError, AttributeError)


class Scope:
    """One listing, with the lists that all kinds of the scan share."""

    def __init__(self, session: AlibabaSession, listing: Listing) -> None:
        self.session, self.listing, self.region = session, listing, listing.region
        self._derived: dict[Hashable, object] = {}

    def fetch(self, query: Query, region: str = "") -> tuple[list[Item], CloudError | None]:
        """What could be read, and what ended the reading early."""
        where = (region or self.region) if query.action.service.regional else GLOBAL

        def read_all() -> tuple[list[Item], CloudError | None]:
            items: list[Item] = []
            try:
                items.extend(read(self.session, query, where))
            except CloudError as error:
                return items, error
            return items, None

        return self.listing.memo.once((query, where), read_all)

    def known(self, query: Query, region: str = "") -> dict[str, Item]:
        """By id, as far as it could be read. A failure is the gap of the kind that the list belongs to."""
        return self.once(
            (query, region), lambda: {item.get(query.id, ""): item for item in self.fetch(query, region)[0]}
        )

    def once(self, key: Hashable, derive: Callable[[], T]) -> T:
        if key not in self._derived:
            self._derived[key] = derive()
        return cast(T, self._derived[key])

    def links(self, find: Callable[[Scope], Iterable[tuple[str, Link]]], id: str) -> list[Link]:
        """One resource's share of the links that `find` reads for all. A failure is a gap, and loses no resource."""

        def by_id() -> dict[str, list[Link]]:
            found: dict[str, list[Link]] = {}
            try:
                for holder, link in find(self):
                    found.setdefault(holder, []).append(link)
            except (CloudError, *MALFORMED) as error:
                self.missed(error)
            return found

        return self.once(find, by_id).get(id, [])

    def missed(self, error: Exception) -> None:
        self.listing.partial(error if isinstance(error, CloudError) else CloudError(f"unreadable item: {error!r}"))

    def each(self, describe: Callable[[T], R], items: Iterable[T], *, reads: bool = False) -> list[R]:
        """`reads` says that `describe` calls the cloud. An item that fails is a gap, and one that vanishes is not."""

        def attempt(item: T) -> R | None:
            try:
                return describe(item)
            except Gone:
                return None
            except (CloudError, *MALFORMED) as error:
                self.missed(error)
                return None

        return list(filter(None, self.listing.map(attempt, items) if reads else map(attempt, items)))

    def resource(self, id: str, item: Item, *, links: Iterable[Link] = (), **fields: Any) -> Resource:
        """Reads what all services spell alike: state, tags, the flags and the resource group."""
        links, flags = list(links), list(fields.pop("flags", ()))
        if item.get("ResourceGroupId") and item["ResourceGroupId"] in self._clusters_groups:
            links.append(inside("resource-group", item["ResourceGroupId"]))
        flags += flag(Flag.DEFAULT, item.get("IsDefault")) + flag(Flag.PROTECTED, item.get("DeletionProtection"))
        flags += flag(Flag.FOREIGN, item.get("OwnerId") and str(item["OwnerId"]) != self.listing.account.id)
        usual: Item = {"state": item.get("Status"), "tags": tags_of(item), "created": item.get("CreationTime")}
        return self.listing.resource(id, links=links, flags=flags, **usual | fields)

    @cached_property
    def _clusters_groups(self) -> set[str]:
        groups = self.known(RESOURCE_GROUPS)
        return {id for id, group in groups.items() if is_a_clusters_group(group.get("Name", ""), tags_of(group))}


def flag(which: Flag, condition: object) -> list[Flag]:
    return [which] if condition else []


def tags_of(item: Item) -> dict[str, str]:
    tags = nested(item, "Tags.Tag") or nested(item, "ResourceTags.ResourceTag")
    return {tag.get("TagKey") or tag["Key"]: tag.get("TagValue") or tag.get("Value") or "" for tag in tags}


def unreadable_tags(error: CloudError) -> str:
    return f"{error} (grant {error.permission})" if isinstance(error, Denied) else str(error)


def permissions(*calls: Query | Action) -> tuple[str, ...]:
    actions = (call.action if isinstance(call, Query) else call for call in calls)
    return tuple(permission for action in actions for permission in action.permissions)


def declare(
    name: str,
    query: Query,
    describe: Callable[[Scope, Item], Resource],
    delete: Action,
    *,
    remove: Callable[[AlibabaSession, Resource], None] | None = None,
    single_reads: bool = False,
    tag_type: str = "",
    reads: Sequence[Query | Action] = (),
    writes: Sequence[Query | Action] = (),
    **fields: Any,
) -> Kind[AlibabaSession]:
    """`delete` is called with the resource's id, unless `remove` has more to do and calls it itself.

    `reads` and `writes` are the further calls of an audit and of a collection. `tag_type` makes markers removable.
    """
    service = query.action.service

    def list_all(session: AlibabaSession, listing: Listing) -> Iterator[Resource]:
        scope = Scope(session, listing)
        items, error = scope.fetch(query)
        yield from scope.each(lambda item: describe(scope, item), items, reads=single_reads)
        if error:
            raise error

    def delete_by_id(session: AlibabaSession, resource: Resource) -> None:
        session.call(delete, resource.region, **{query.id: resource.id})

    def remaining(session: AlibabaSession, resources: Sequence[Resource]) -> set[str]:
        regions = {resource.region for resource in resources}
        listed = {item.get(query.id) for region in regions for item in read(session, query, region)}
        return {resource.id for resource in resources if resource.id in listed}

    def untag(session: AlibabaSession, resource: Resource, key: str, _value: str) -> None:
        session.call(_untag(service), resource.region, ResourceType=tag_type, ResourceId=[resource.id], TagKey=[key])

    return Kind(
        name=name,
        regional=service.regional,
        list=list_all,
        delete=remove or delete_by_id,
        remaining=remaining,
        untag=untag if tag_type else None,
        read_permissions=permissions(query, *reads),
        write_permissions=permissions(delete, *writes, *([_untag(service)] if tag_type else [])),
        **fields,
    )


def _untag(service: Service) -> Action:
    return service("UnTagResources" if service is VPC else "UntagResources")
