"""Alibaba Cloud."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from auditor.clouds.account import Account
from auditor.clouds.alibaba import balancers, buckets, compute, identity, interfaces, network, records, zones
from auditor.clouds.alibaba.account import AlibabaAccount
from auditor.clouds.alibaba.console import console_url
from auditor.clouds.alibaba.declare import permissions
from auditor.clouds.alibaba.naming import MARKERS, TEMPLATES
from auditor.clouds.alibaba.queries import ACCOUNT_LIMITS
from auditor.clouds.alibaba.quotas import quotas
from auditor.clouds.alibaba.services import DESCRIBE_REGIONS
from auditor.clouds.base import Cloud
from auditor.clouds.calls import Caller

if TYPE_CHECKING:
    from auditor.clouds.alibaba.session import AlibabaSession

KINDS = tuple(
    kind
    for module in (compute, interfaces, balancers, network, buckets, identity, zones, records)
    for kind in module.KINDS
)


def _connect(account: Account, caller: Caller) -> AlibabaSession:
    from auditor.clouds.alibaba.session import AlibabaSession

    return AlibabaSession(account, caller)


def _policy(collect: bool) -> str:
    actions = set(permissions(DESCRIBE_REGIONS, ACCOUNT_LIMITS))
    for kind in KINDS:
        actions.update(kind.read_permissions, kind.write_permissions if collect else ())
    statement = {"Effect": "Allow", "Action": sorted(actions), "Resource": "*"}
    return json.dumps({"Version": "1", "Statement": [statement]}, indent=2)


CLOUD: Cloud[AlibabaSession] = Cloud(
    name="alibaba",
    title="Alibaba Cloud",
    kinds=KINDS,
    connect=_connect,
    account_model=AlibabaAccount,
    markers=MARKERS,
    templates=TEMPLATES,
    policy=_policy,
    quotas=quotas,
    console_url=console_url,
    example_id="1234567890123456",
)
