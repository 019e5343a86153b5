"""What a lister sees of its region. Each collection is read once in a scan, whichever kinds need it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from auditor.clouds.errors import CloudError
from auditor.clouds.listing import Listing
from auditor.clouds.openstack.api import Api
from auditor.clouds.openstack.services import Collection, Item
from auditor.model import Resource

T = TypeVar("T")


def tag_pairs(strings: Iterable[str] | None) -> list[tuple[str, str]]:
    """Neutron, Nova, Glance and Octavia tags are plain strings, by convention `key=value`."""
    return [(key, value) for key, _, value in (string.partition("=") for string in strings or ())]


class View:
    def __init__(self, api: Api, listing: Listing) -> None:
        self.api, self.listing = api, listing

    def once(self, key: object, read: Callable[[], T]) -> T:
        return self.listing.memo.once((self.api.region, key), read)

    def own(self, collection: Collection) -> Sequence[Item]:
        return self.once(collection, lambda: self.api.own(collection))

    def related(self, collection: Collection, field: str = "id") -> Mapping[str, Sequence[Item]]:
        """Another kind's items by a field, for links. Its failure is that kind's gap, which holds what it uses."""

        def index() -> Mapping[str, Sequence[Item]]:
            groups = defaultdict(list)
            try:
                for item in self.own(collection):
                    groups[item.get(field) or ""].append(item)
            except CloudError:
                return {}
            return dict(groups)

        return self.once((collection, field), index) if self.listing.account.covers(self.api.region) else {}

    def may_exist(self, collection: Collection, id: str) -> bool:
        """False only when its service says so by id: listings are not taken at one instant."""

        def ask() -> bool:
            try:
                self.own(collection)  # a service that cannot list is not asked again for each id
                return self.api.find(collection, id) is not None
            except CloudError:
                return True

        return id in self.related(collection) or self.once((collection, "exists", id), ask)

    def resource(self, item: Item, **fields: Any) -> Resource:
        """Fills in the fields that most services spell alike."""
        metadata = [(key, str(value)) for key, value in (item.get("metadata") or {}).items()]
        common = {
            "name": item.get("name"),
            "created": item.get("created_at") or item.get("created"),
            "state": item.get("status"),
            "tags": {*tag_pairs(item.get("tags")), *metadata},
        }
        return self.listing.resource(item["id"], **{**common, **fields})
