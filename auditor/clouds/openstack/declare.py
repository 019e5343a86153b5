"""Turns a collection and a way to describe its items into a kind."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from auditor.clouds.base import Kind
from auditor.clouds.errors import CloudError, InUse
from auditor.clouds.listing import Listing
from auditor.clouds.openstack.api import Api, segment
from auditor.clouds.openstack.services import NEUTRON, Collection, Item
from auditor.clouds.openstack.view import View
from auditor.model import Resource

if TYPE_CHECKING:
    from auditor.clouds.openstack.session import OpenStackSession

MOST_SINGLE_POLLS = 10

Describe = Callable[[View, Item], Resource | None]
Holders = Callable[[Api, Resource], Iterable[str]]


def declare(
    name: str,
    collection: Collection,
    describe: Describe,
    *,
    items: Callable[[View], Iterable[Item]] | None = None,
    delete: Callable[[Api, Resource], None] | None = None,
    holders: Holders | None = None,
    failed_state: str = "",
    write_permissions: tuple[str, ...] = (),
    **declaration: Any,
) -> Kind[OpenStackSession]:
    """`holders` looks up what a conflict does not name; `failed_state` is where an accepted delete ends if it fails."""

    def list_all(session: OpenStackSession, listing: Listing) -> Iterator[Resource]:
        view = View(Api(session, listing.region), listing)
        for item in items(view) if items else view.own(collection):
            try:
                resource = describe(view, item)
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                listing.partial(CloudError(f"{name} {item.get('id', '?')} cannot be read: {error!r}"))
            else:
                if resource:
                    yield resource

    def delete_one(session: OpenStackSession, resource: Resource) -> None:
        api = Api(session, resource.region)
        try:
            if delete:
                delete(api, resource)
            else:
                api.delete(collection, resource.id)
        except InUse as conflict:
            raise _with_holders(conflict, api, resource, holders) from None

    def remaining(session: OpenStackSession, resources: Sequence[Resource]) -> list[str]:
        left = []
        for region in {resource.region for resource in resources}:
            ids = [resource.id for resource in resources if resource.region == region]
            for item in _still_there(Api(session, region), collection, ids):
                if failed_state == (item.get("provisioning_status") or item.get("status")):
                    raise CloudError(f"{collection.service.title} accepted the delete, which ended in {failed_state}")
                left.append(item["id"])
        return left

    deletable = bool(collection.delete_rule)
    return Kind(
        name=name,
        list=list_all,
        delete=delete_one if deletable else None,
        remaining=remaining if deletable else None,
        read_permissions=(collection.read_rule,),
        write_permissions=write_permissions or ((collection.delete_rule,) if deletable else ()),
        **declaration,
    )


def neutron_untag(collection: Collection) -> Callable[[OpenStackSession, Resource, str, str], None]:
    def untag(session: OpenStackSession, resource: Resource, key: str, value: str) -> None:
        path = f"{collection.path}/{segment(resource.id)}/tags/{segment(f'{key}={value}' if value else key)}"
        Api(session, resource.region).request(NEUTRON, "DELETE", path, f"{collection.delete_rule}:tags")

    return untag


def _still_there(api: Api, collection: Collection, ids: Sequence[str]) -> list[Item]:
    """Only a 404 confirms a delete, since a listing can leave items out; it just saves asking after each of many."""
    listed = {item.get("id"): item for item in api.own(collection)} if len(ids) > MOST_SINGLE_POLLS else {}
    return [item for id in ids if (item := listed.get(id) or api.find(collection, id))]


def _with_holders(conflict: InUse, api: Api, resource: Resource, holders: Holders | None) -> InUse:
    if holders is None:
        return conflict
    try:
        return InUse(str(conflict), tuple(dict.fromkeys(holders(api, resource))))
    except CloudError:
        return InUse(str(conflict))
