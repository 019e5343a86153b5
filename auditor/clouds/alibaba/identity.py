"""RAM roles and policies, and resource groups."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from auditor.clouds.alibaba.declare import Scope, declare, flag, unreadable_tags
from auditor.clouds.alibaba.paging import Item, Query, in_batches, read
from auditor.clouds.alibaba.queries import ATTACHMENTS, POLICIES, RAM_TAGS, RESOURCE_GROUPS, ROLES
from auditor.clouds.alibaba.services import RAM, RESOURCE_MANAGER
from auditor.clouds.base import Family, Role
from auditor.clouds.errors import CloudError, Gone
from auditor.clouds.links import used_by
from auditor.model import GLOBAL, Flag, Resource

if TYPE_CHECKING:
    from auditor.clouds.alibaba.session import AlibabaSession

DETACH = RESOURCE_MANAGER("DetachPolicy")
DELETE_ROLE = RAM("DeleteRole")
DELETE_POLICY = RAM("DeletePolicy")
DELETE_GROUP = RESOURCE_MANAGER("DeleteResourceGroup")

NAMES_A_CALL = 50
_ATTACHMENT_FIELDS = ("PolicyName", "PolicyType", "PrincipalName", "PrincipalType", "ResourceGroupId")


def role_alias(scope: Scope, name: str) -> str:
    """Its ARN. Services differ on the letter case of a role's name."""
    return f"acs:ram::{scope.listing.account.id}:role/{name.lower()}"


def _tag_fields(scope: Scope, query: Query, resource_type: str, name: str) -> dict[str, Any]:
    def ask(names: Sequence[str]) -> list[Item]:
        return list(read(scope.session, RAM_TAGS, GLOBAL, ResourceType=resource_type, ResourceNames=json.dumps(names)))

    def read_all() -> tuple[dict[str, dict[str, str]], str]:
        tags: dict[str, dict[str, str]] = {}
        try:
            for batch in in_batches(list(filter(None, scope.known(query))), NAMES_A_CALL, ask):
                for tag in batch:
                    tags.setdefault(tag["ResourceName"].lower(), {})[tag["TagKey"]] = tag.get("TagValue") or ""
        except CloudError as error:
            return {}, unreadable_tags(error)
        return tags, ""

    tags, error = scope.once("tags", read_all)
    return {"tags": tags.get(name.lower()), "tags_error": error}


def _attachments(scope: Scope) -> dict[tuple[str, str], list[Item]]:
    """By ("role", name in lower case) and by (policy type, policy name)."""

    def index() -> dict[tuple[str, str], list[Item]]:
        items, error = scope.fetch(ATTACHMENTS)
        if error:
            scope.missed(error)
        found: dict[tuple[str, str], list[Item]] = {}
        for item in items:
            attachment = {field: item[field] for field in _ATTACHMENT_FIELDS}
            found.setdefault((item["PolicyType"], item["PolicyName"]), []).append(attachment)
            if role := _role_of(item):
                found.setdefault(("role", role), []).append(attachment)
        return found

    return scope.once("attachments", index)


def _role_of(attachment: Item) -> str:
    name: str = attachment["PrincipalName"]
    return name.partition("@")[0].lower() if attachment["PrincipalType"] == "ServiceRole" else ""


def _unread_attachments(scope: Scope) -> str:
    return "the policy attachments could not be read" if scope.fetch(ATTACHMENTS)[1] else ""


def _role(scope: Scope, item: Item) -> Resource:
    name = item["RoleName"]
    linked = name.lower().startswith("aliyunservicerolefor")
    return scope.resource(
        name,
        item,
        name=name,
        uid=item["RoleId"],
        created=item.get("CreateDate"),
        aliases=[role_alias(scope, name)],
        hold="it is a service-linked role" if linked else _unread_attachments(scope),
        usage=(),
        data={"attachments": _attachments(scope).get(("role", name.lower()), [])},
        **_tag_fields(scope, ROLES, "role", name),
    )


def _delete_role(session: AlibabaSession, role: Resource) -> None:
    for attachment in role.data["attachments"]:
        with suppress(Gone):
            session.call(DETACH, GLOBAL, **attachment)
    session.call(DELETE_ROLE, GLOBAL, RoleName=role.id)


def _policy(scope: Scope, item: Item) -> Resource:
    name = item["PolicyName"]
    attachments = _attachments(scope).get(("Custom", name), [])
    people = [attachment["PrincipalName"] for attachment in attachments if not _role_of(attachment)]
    return scope.resource(
        name,
        item,
        name=name,
        created=item.get("CreateDate"),
        links=[used_by("ram-role", role_alias(scope, role)) for role in map(_role_of, attachments) if role],
        hold=f"it is attached to {people[0]}" if people else _unread_attachments(scope),
        usage=(),
        **_tag_fields(scope, POLICIES, "policy", name),
    )


def _delete_policy(session: AlibabaSession, policy: Resource) -> None:
    # The cascade covers the policy's own older versions, and no attachment.
    session.call(DELETE_POLICY, GLOBAL, PolicyName=policy.id, CascadingDelete="true")


def _group(scope: Scope, item: Item) -> Resource:
    return scope.resource(
        item["Id"],
        item,
        name=item.get("Name"),
        created=item.get("CreateDate"),
        mentions=[item.get("DisplayName")],
        flags=flag(Flag.DEFAULT, item.get("Name") == "default"),
        usage=(),
    )


def _delete_group(session: AlibabaSession, group: Resource) -> None:
    session.call(DELETE_GROUP, GLOBAL, ResourceGroupId=group.id)


KINDS = (
    declare(
        "ram-role",
        ROLES,
        _role,
        DELETE_ROLE,
        remove=_delete_role,
        reads=[RAM_TAGS, ATTACHMENTS],
        writes=[DETACH],
        family=Family.IDENTITY,
        free=True,
        uses=("ram-policy",),
    ),
    declare(
        "ram-policy",
        POLICIES,
        _policy,
        DELETE_POLICY,
        remove=_delete_policy,
        reads=[RAM_TAGS, ATTACHMENTS],
        family=Family.IDENTITY,
        free=True,
    ),
    declare(
        "resource-group",
        RESOURCE_GROUPS,
        _group,
        DELETE_GROUP,
        remove=_delete_group,
        family=Family.OTHER,
        role=Role.NETWORK,
        free=True,
        after=("ram-role",),  # whose attachments can be scoped to it
    ),
)
