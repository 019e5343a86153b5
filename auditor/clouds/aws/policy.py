"""The least-privilege IAM policy, from the kinds' declarations."""

import json
from collections.abc import Iterable

from auditor.clouds.aws.kinds import KINDS
from auditor.clouds.aws.quotas import QUOTA_PERMISSIONS

_CONNECTING = ("ec2:DescribeRegions", "sts:GetCallerIdentity")


def policy(collect: bool) -> str:
    reads = {*_CONNECTING, *(action for kind in KINDS for action in kind.read_permissions)}
    statements = [
        _allow("Audit", reads),
        _allow("QuotasAndPrices", {*QUOTA_PERMISSIONS, "pricing:GetProducts"}),
    ]
    if collect:
        statements.append(_allow("Collect", {action for kind in KINDS for action in kind.write_permissions} - reads))
    return json.dumps({"Version": "2012-10-17", "Statement": statements}, indent=2)


def _allow(name: str, actions: Iterable[str]) -> dict[str, object]:
    return {"Sid": name, "Effect": "Allow", "Action": sorted(actions), "Resource": "*"}
