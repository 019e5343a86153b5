"""The least-privilege IAM policy, from the kinds' declarations."""

import json
from collections.abc import Iterable

from auditor.clouds.aws.kinds import KINDS
from auditor.clouds.aws.quotas import QUOTA_PERMISSIONS

_CONNECTING = ("ec2:DescribeRegions", "sts:GetCallerIdentity")


def audit_actions() -> set[str]:
    return {*_CONNECTING, *(action for kind in KINDS for action in kind.read_permissions)}


def collect_actions() -> set[str]:
    """What collecting takes besides."""
    return {action for kind in KINDS for action in kind.write_permissions} - audit_actions()


def policy(collect: bool) -> str:
    statements = [
        _allow("Audit", audit_actions()),
        _allow("QuotasAndPrices", {*QUOTA_PERMISSIONS, "pricing:GetProducts"}),
    ]
    if collect:
        statements.append(_allow("Collect", collect_actions()))
    return json.dumps({"Version": "2012-10-17", "Statement": statements}, indent=2)


def _allow(name: str, actions: Iterable[str]) -> dict[str, object]:
    return {"Sid": name, "Effect": "Allow", "Action": sorted(actions), "Resource": "*"}
