"""IAM roles, users, instance profiles, customer policies and OIDC providers. A name is the id."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import jmespath

from auditor.clouds.aws.kinds.declare import AwsKind, Fields
from auditor.clouds.aws.operations import permissions
from auditor.clouds.aws.session import Api, AwsSession, Item
from auditor.clouds.aws.tags import (
    INDEX_PERMISSION,
    TagMap,
    build,
    flags_if,
    indexed_tags,
    read_tags,
    retagged,
    tag_map,
)
from auditor.clouds.base import Family
from auditor.clouds.errors import CloudError, Gone, InUse
from auditor.clouds.links import uses
from auditor.clouds.listing import Listing
from auditor.model import GLOBAL, Flag, Link, Resource

_DETAILS = "GetAccountAuthorizationDetails"
_AWS_PATHS = ("/aws-service-role/", "/aws-reserved/")
_TRUSTED_ISSUERS = jmespath.compile("[Statement][].Principal.Federated[]")


@dataclass(frozen=True, slots=True)
class _Held:
    """Something that a role or user has to be rid of before it can be deleted."""

    lister: str
    items: str
    remover: str
    param: str
    key: str = ""  # in an item, where it is not `param`

    def remove_all(self, api: Api, owner: Item) -> None:
        for item in list(api.items(self.lister, self.items, **owner)):
            value = item if isinstance(item, str) else item[self.key or self.param]
            api.prepare(self.remover, **owner, **{self.param: value})


_OF_ROLES = (
    _Held("ListRolePolicies", "PolicyNames", "DeleteRolePolicy", "PolicyName"),
    _Held("ListAttachedRolePolicies", "AttachedPolicies", "DetachRolePolicy", "PolicyArn"),
)
_OF_USERS = (
    _Held("ListAccessKeys", "AccessKeyMetadata", "DeleteAccessKey", "AccessKeyId"),
    _Held("ListUserPolicies", "PolicyNames", "DeleteUserPolicy", "PolicyName"),
)
_SELDOM_OF_USERS = (
    _Held("ListAttachedUserPolicies", "AttachedPolicies", "DetachUserPolicy", "PolicyArn"),
    _Held("ListGroupsForUser", "Groups", "RemoveUserFromGroup", "GroupName"),
    _Held("ListMFADevices", "MFADevices", "DeactivateMFADevice", "SerialNumber"),
    _Held("ListSigningCertificates", "Certificates", "DeleteSigningCertificate", "CertificateId"),
    _Held("ListSSHPublicKeys", "SSHPublicKeys", "DeleteSSHPublicKey", "SSHPublicKeyId"),
    _Held(
        "ListServiceSpecificCredentials",
        "ServiceSpecificCredentials",
        "DeleteServiceSpecificCredential",
        "ServiceSpecificCredentialId",
    ),
)


@dataclass(frozen=True, slots=True)
class _Entity:
    """IAM spells its operations and keys alike for each: GetRole, RoleName, RoleId."""

    word: str
    by_arn: bool = False

    def fields(self, item: Item) -> Fields:
        return {
            "name": item[f"{self.word}Name"],
            "uid": item[f"{self.word}Id"],
            "created": item.get("CreateDate"),
            "aliases": [item["Arn"]],
        }

    def address(self, name: str, arn: str) -> Item:
        return {f"{self.word}Arn": arn} if self.by_arn else {f"{self.word}Name": name}

    def address_of(self, resource: Resource) -> Item:
        return self.address(resource.id, resource.aliases[0])

    def get(self, session: AwsSession, resource: Resource) -> Item:
        item: Item = session.api("iam").call(f"Get{self.word}", **self.address_of(resource))[self.word]
        if item[f"{self.word}Id"] != resource.uid:
            raise Gone(f"{resource.label} was deleted, and another has its name")
        return item

    def reread(self, session: AwsSession, resource: Resource) -> Resource:
        return retagged(resource, tag_map(self.get(session, resource).get("Tags")))

    def remaining(self, session: AwsSession, resources: Sequence[Resource]) -> Collection[str]:
        found = set()
        for resource in resources:
            with suppress(Gone):
                self.get(session, resource)
                found.add(resource.id)
        return found

    def untag(self, session: AwsSession, resource: Resource, key: str, value: str) -> None:
        session.api("iam").call(f"Untag{self.word}", TagKeys=[key], **self.address_of(resource))

    def with_tags(
        self, session: AwsSession, listing: Listing, listed: Iterator[Item], index_type: str
    ) -> Iterator[tuple[Item, TagMap | CloudError]]:
        """For those whose listing omits tags."""
        items = {item["Arn"].split(":", 5)[5]: item for item in listed}
        index = indexed_tags(session, GLOBAL, index_type) if items else {}

        def read(ids: Sequence[str]) -> dict[str, TagMap]:
            (id,) = ids
            address = self.address(items[id][f"{self.word}Name"], items[id]["Arn"])
            return {id: tag_map(session.api("iam").call(f"Get{self.word}", **address)[self.word].get("Tags"))}

        tags = read_tags(listing, items, read, known=index)
        return ((item, tags[id]) for id, item in items.items() if id in tags)


_ROLE, _USER, _PROFILE, _POLICY = _Entity("Role"), _Entity("User"), _Entity("InstanceProfile"), _Entity("Policy", True)


def _details(session: AwsSession, listing: Listing, key: str) -> list[Item]:
    def read() -> list[Item]:
        return list(session.api("iam").pages(_DETAILS, Filter=["Role", "User", "Group"]))

    return [item for page in listing.memo.once(_DETAILS, read) for item in page.get(key, ())]


def _policies(item: Item) -> list[Link]:
    arns = [policy["PolicyArn"] for policy in item.get("AttachedManagedPolicies", ())]
    arns.append(item.get("PermissionsBoundary", {}).get("PermissionsBoundaryArn", ""))
    return [uses("iam-policy", arn) for arn in arns if ":iam::aws:" not in arn]


def _hold(session: AwsSession, form: str, name: str, path: str = "") -> str:
    if (session.account_id, form, name) in session.own_principals():
        return f"leak-auditor's own credentials depend on the {form} {name}"
    return "AWS manages it" if path.startswith(_AWS_PATHS) else ""


def _list_roles(session: AwsSession, listing: Listing) -> Iterator[Resource]:
    for item in _details(session, listing, "RoleDetailList"):
        name, issuers = item["RoleName"], _TRUSTED_ISSUERS.search(item.get("AssumeRolePolicyDocument")) or ()
        yield build(
            listing,
            name,
            tag_map(item.get("Tags")),
            links=[*_policies(item), *(uses("oidc-provider", arn) for arn in issuers if ":oidc-provider/" in arn)],
            flags=flags_if({Flag.HOSTED: name.endswith("-control-plane-operator")}),
            hold=_hold(session, "role", name, item["Path"]),
            **_ROLE.fields(item),
        )


def _list_users(session: AwsSession, listing: Listing) -> Iterator[Resource]:
    for item in _details(session, listing, "UserDetailList"):
        name, tags = item["UserName"], tag_map(item.get("Tags"))
        yield build(listing, name, tags, links=_policies(item), hold=_hold(session, "user", name), **_USER.fields(item))


def _list_profiles(session: AwsSession, listing: Listing) -> Iterator[Resource]:
    listed = session.api("iam").items("ListInstanceProfiles", "InstanceProfiles")
    for item, tags in _PROFILE.with_tags(session, listing, listed, "iam:instance-profile"):
        roles = [role["RoleName"] for role in item.get("Roles", ())]
        yield build(
            listing,
            item["InstanceProfileName"],
            tags,
            links=[uses("iam-role", role) for role in roles],
            hold="".join(_hold(session, "role", role) for role in roles),
            **_PROFILE.fields(item),
        )


def _list_policies(session: AwsSession, listing: Listing) -> Iterator[Resource]:
    holds = {
        link.target: f"the IAM group {group['GroupName']} uses it"
        for group in _details(session, listing, "GroupDetailList")
        for link in _policies(group)
    }
    listed = session.api("iam").items("ListPolicies", "Policies", Scope="Local")
    for item, tags in _POLICY.with_tags(session, listing, listed, "iam:policy"):
        yield build(listing, item["PolicyName"], tags, hold=holds.get(item["Arn"], ""), **_POLICY.fields(item))


def _providers(session: AwsSession) -> dict[str, str]:
    listed = session.api("iam").items("ListOpenIDConnectProviders", "OpenIDConnectProviderList")
    return {item["Arn"].partition("/")[2]: item["Arn"] for item in listed}


def _list_providers(session: AwsSession, listing: Listing) -> Iterator[Resource]:
    arns, created = _providers(session), {}

    def read(urls: Sequence[str]) -> dict[str, TagMap]:
        (url,) = urls
        reply = session.api("iam").call("GetOpenIDConnectProvider", OpenIDConnectProviderArn=arns[url])
        created[url] = reply.get("CreateDate")
        return {url: tag_map(reply.get("Tags"))}

    for url, tags in read_tags(listing, arns, read).items():
        yield build(listing, url, tags, name=url, created=created.get(url), aliases=[arns[url]])


def _delete_role(session: AwsSession, role: Resource) -> None:
    api = session.api("iam")
    for held in _OF_ROLES:
        held.remove_all(api, {"RoleName": role.id})
    api.call("DeleteRole", RoleName=role.id)


def _delete_user(session: AwsSession, user: Resource) -> None:
    """An operator's user has only keys and an inline policy; the rest is looked for if IAM objects."""
    api = session.api("iam")
    for held in _OF_USERS:
        held.remove_all(api, {"UserName": user.id})
    with suppress(InUse):
        api.call("DeleteUser", UserName=user.id)
        return
    api.prepare("DeleteLoginProfile", UserName=user.id)
    for held in _SELDOM_OF_USERS:
        held.remove_all(api, {"UserName": user.id})
    api.call("DeleteUser", UserName=user.id)


def _delete_profile(session: AwsSession, profile: Resource) -> None:
    api = session.api("iam")
    for role in _PROFILE.get(session, profile).get("Roles", ()):
        api.prepare("RemoveRoleFromInstanceProfile", InstanceProfileName=profile.id, RoleName=role["RoleName"])
    api.call("DeleteInstanceProfile", InstanceProfileName=profile.id)


def _delete_policy(session: AwsSession, policy: Resource) -> None:
    """Never detaches: its users go first, or hold it."""
    api, address = session.api("iam"), _POLICY.address_of(policy)
    for version in list(api.items("ListPolicyVersions", "Versions", **address)):
        if not version["IsDefaultVersion"]:
            api.prepare("DeletePolicyVersion", VersionId=version["VersionId"], **address)
    api.call("DeletePolicy", **address)


def _delete_provider(session: AwsSession, provider: Resource) -> None:
    session.api("iam").call("DeleteOpenIDConnectProvider", OpenIDConnectProviderArn=provider.aliases[0])


def _steps(*held: _Held) -> tuple[str, ...]:
    return permissions("iam", *(operation for each in held for operation in (each.lister, each.remover)))


def _declare(name: str, list_all: Callable[[AwsSession, Listing], Iterator[Resource]], **declared: Any) -> AwsKind:
    return AwsKind(name=name, list=list_all, family=Family.IDENTITY, regional=False, free=True, **declared)


KINDS = (
    _declare(
        "iam-role",
        _list_roles,
        delete=_delete_role,
        remaining=_ROLE.remaining,
        untag=_ROLE.untag,
        uses=("iam-policy", "oidc-provider"),
        read_permissions=permissions("iam", _DETAILS),
        write_permissions=(*_steps(*_OF_ROLES), *permissions("iam", "GetRole", "DeleteRole", "UntagRole")),
    ),
    _declare(
        "iam-user",
        _list_users,
        delete=_delete_user,
        remaining=_USER.remaining,
        uses=("iam-policy",),
        read_permissions=permissions("iam", _DETAILS),
        write_permissions=(
            *_steps(*_OF_USERS, *_SELDOM_OF_USERS),
            *permissions("iam", "GetUser", "DeleteLoginProfile", "DeleteUser"),
        ),
    ),
    _declare(
        "instance-profile",
        _list_profiles,
        delete=_delete_profile,
        remaining=_PROFILE.remaining,
        reread=_PROFILE.reread,
        untag=_PROFILE.untag,
        uses=("iam-role",),
        read_permissions=(*permissions("iam", "ListInstanceProfiles", "GetInstanceProfile"), INDEX_PERMISSION),
        write_permissions=permissions(
            "iam", "RemoveRoleFromInstanceProfile", "DeleteInstanceProfile", "UntagInstanceProfile"
        ),
    ),
    _declare(
        "iam-policy",
        _list_policies,
        delete=_delete_policy,
        remaining=_POLICY.remaining,
        reread=_POLICY.reread,
        read_permissions=(*permissions("iam", _DETAILS, "ListPolicies", "GetPolicy"), INDEX_PERMISSION),
        write_permissions=permissions("iam", "ListPolicyVersions", "DeletePolicyVersion", "DeletePolicy"),
    ),
    _declare(
        "oidc-provider",
        _list_providers,
        delete=_delete_provider,
        remaining=lambda session, providers: _providers(session).keys() & {provider.id for provider in providers},
        read_permissions=permissions("iam", "ListOpenIDConnectProviders", "GetOpenIDConnectProvider"),
        write_permissions=("iam:DeleteOpenIDConnectProvider",),
    ),
)
