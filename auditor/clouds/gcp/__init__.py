"""Google Cloud."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from auditor.clouds.account import Account
from auditor.clouds.base import Cloud
from auditor.clouds.calls import Caller
from auditor.clouds.gcp import balancers, buckets, disks, dns, filestore, identity, machines, naming, networks, projects
from auditor.clouds.gcp.account import GcpAccount
from auditor.clouds.gcp.billing import fetch_prices
from auditor.clouds.gcp.console import console_url
from auditor.clouds.gcp.quotas import quotas

if TYPE_CHECKING:
    from auditor.clouds.gcp.session import Session

_KINDS = tuple(
    kind for part in (machines, disks, filestore, balancers, networks, buckets, dns, identity) for kind in part.KINDS
)
_TO_IDENTIFY = ("resourcemanager.projects.get", "compute.projects.get", "compute.regions.list")


def _connect(account: Account, caller: Caller) -> Session:
    from auditor.clouds.gcp.session import Session

    return Session(GcpAccount.model_validate(account, from_attributes=True), caller)


def _expand(account: Account, caller: Caller) -> Iterator[Account]:
    return projects.project_accounts(_connect(account, caller))


def _custom_role(collect: bool) -> str:
    """The YAML that `gcloud iam roles create --file` takes."""
    permissions = {*_TO_IDENTIFY, *(one for kind in _KINDS for one in kind.read_permissions)}
    if collect:
        permissions.update(one for kind in _KINDS for one in kind.write_permissions)
    lines = [
        f"title: leak-auditor {'collector' if collect else 'auditor'}",
        f"description: {'Lists and deletes' if collect else 'Lists'} what OpenShift clusters leave in a project",
        "stage: GA",
        "includedPermissions:",
        *(f"- {permission}" for permission in sorted(permissions)),
        "# For a folder or an organization, create the role in the organization and add:",
        *(f"# - {permission}" for permission in projects.PERMISSIONS),
    ]
    return "\n".join(lines) + "\n"


CLOUD: Cloud[Session] = Cloud(
    name="gcp",
    title="Google Cloud",
    kinds=_KINDS,
    connect=_connect,
    account_model=GcpAccount,
    markers=naming.MARKERS,
    templates=naming.TEMPLATES,
    computed_names=naming.COMPUTED_NAMES,
    policy=_custom_role,
    expand=_expand,
    quotas=quotas,
    console_url=console_url,
    fetch_prices=fetch_prices,
    example_id="my-ci-project",
)
