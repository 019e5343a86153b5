"""OpenStack, through openstacksdk and clouds.yaml."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.clouds.account import Account
from auditor.clouds.base import Cloud
from auditor.clouds.calls import Caller
from auditor.clouds.openstack import balancers, compute, containers, images, networks, ports, routers, storage
from auditor.clouds.openstack.naming import CI_NAMES, MARKERS, TEMPLATES
from auditor.clouds.openstack.quotas import quotas

if TYPE_CHECKING:
    from auditor.clouds.openstack.session import OpenStackSession

KINDS = tuple(
    kind
    for module in (compute, storage, images, containers, balancers, ports, routers, networks)
    for kind in module.KINDS
)


def _connect(account: Account, caller: Caller) -> OpenStackSession:
    from auditor.clouds.openstack.session import OpenStackSession

    return OpenStackSession(account, caller)


def _policy(collect: bool) -> str:
    """OpenStack grants roles, not single calls; the rules are for a cloud that has changed its policy."""
    lines = [
        f"openstack role add --user USER --project PROJECT {'member' if collect else 'reader'}",
        "",
        "# Under the default policies that role is enough. It has to pass these rules:",
    ]
    for kind in KINDS:
        lines.append(
            f"#   {kind.name}: {', '.join(kind.read_permissions + (kind.write_permissions if collect else ()))}"
        )
    return "\n".join(lines) + "\n"


CLOUD: Cloud[OpenStackSession] = Cloud(
    name="openstack",
    title="OpenStack",
    kinds=KINDS,
    connect=_connect,
    markers=MARKERS,
    templates=TEMPLATES,
    policy=_policy,
    quotas=quotas,
    example_id="0123456789abcdef0123456789abcdef",
    starter_lines=("profile: openstack  # the cloud's entry in clouds.yaml",),
    starter_match=("ci-op-*", "ci-ln-*", CI_NAMES),
)
