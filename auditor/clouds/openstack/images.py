"""Glance's images."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from auditor.clouds.base import Family
from auditor.clouds.openstack.api import Api, segment
from auditor.clouds.openstack.declare import declare
from auditor.clouds.openstack.services import GLANCE, IMAGES, Item
from auditor.clouds.openstack.view import View, tag_pairs
from auditor.model import Flag, Resource

if TYPE_CHECKING:
    from auditor.clouds.openstack.session import OpenStackSession

# An image's properties lie among its own fields. `direct_url` can hold the store's password.
_OWN_FIELD = re.compile(
    r"id|name|status|visibility|owner|checksum|self|file|schema|stores|direct_url"
    r"|(created|updated)_at|(disk|container)_format|(os_|hw_|owner_specified\.).*"
)


def _images(view: View) -> list[Item]:
    shown = view.own(IMAGES)
    return [*shown, *(image for image in view.api.own(IMAGES, os_hidden="true") if image.get("os_hidden"))]


def _image(view: View, image: Item) -> Resource | None:
    if image["status"] in ("deleted", "pending_delete"):
        return None
    properties = [
        (key, value) for key, value in image.items() if isinstance(value, str) and not _OWN_FIELD.fullmatch(key)
    ]
    return view.listing.resource(
        image["id"],
        name=image["name"],
        created=image["created_at"],
        state=image["status"],
        tags={*tag_pairs(image["tags"]), *properties},
        flags=[Flag.PROTECTED] if image["protected"] else [],
        hold="other projects can use it" if image["visibility"] in ("public", "community") else "",
        usage=[("image", (image.get("size") or 0) / 2**30)],
        data={"visibility": image["visibility"]},
    )


def _with_members(session: OpenStackSession, image: Resource) -> Resource:
    """`shared` is the default visibility, and says nothing until the members are read."""
    if image.data["visibility"] != "shared":
        return image
    reply = Api(session, image.region).read(GLANCE, f"images/{segment(image.id)}/members", "get_members")
    projects = [member["member_id"] for member in reply["members"]]
    return replace(image, hold=f"it is shared with project {', '.join(projects)}") if projects else image


KINDS = (declare("image", IMAGES, _image, items=_images, reread=_with_members, family=Family.DISK),)
