"""Expands an entry with `organization` into one entry for each active account."""

from typing import cast

from auditor.clouds.account import Account
from auditor.clouds.aws.account import AwsAccount, Organization
from auditor.clouds.aws.session import connect
from auditor.clouds.calls import Caller
from auditor.clouds.errors import CloudError


def expand(account: Account, caller: Caller) -> list[Account]:
    entry = cast(AwsAccount, account)
    organization = cast(Organization, entry.organization)
    session = connect(entry, caller)
    if entry.id and entry.id != session.account_id:
        raise CloudError(f"the credentials belong to account {session.account_id}, not {entry.id}")
    members = {item["Id"]: item for item in session.api("organizations").items("ListAccounts", "Accounts")}
    # A mistyped exclusion would expose the very account that it was meant to protect.
    if strays := sorted(set(organization.exclude) - set(members)):
        raise CloudError(f"'exclude' names {', '.join(strays)}, which is not in the organization; correct or remove it")

    def member(account_id: str) -> Account:
        role = f"arn:{session.partition.name}:iam::{account_id}:role/{organization.role}"
        roles = entry.role_arn if account_id == session.account_id else (*entry.role_arn, role)
        # Named by id, since an account's name can change and need not be unique.
        changes = {"name": f"{entry.name}-{account_id}", "id": account_id, "role_arn": roles, "organization": None}
        return entry.model_copy(update=changes)

    active = (account_id for account_id, item in members.items() if item.get("State", item.get("Status")) == "ACTIVE")
    return [member(account_id) for account_id in sorted(active) if account_id not in organization.exclude]
