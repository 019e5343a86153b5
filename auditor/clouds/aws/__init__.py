"""Amazon Web Services. Only `sdk.py` imports botocore."""

from auditor.clouds.aws.account import AwsAccount
from auditor.clouds.aws.console import console_url
from auditor.clouds.aws.kinds import KINDS
from auditor.clouds.aws.naming import COMPUTED_NAMES, MARKERS, TEMPLATES
from auditor.clouds.aws.organization import expand
from auditor.clouds.aws.policy import policy
from auditor.clouds.aws.pricelist import fetch_prices
from auditor.clouds.aws.quotas import quotas
from auditor.clouds.aws.session import AwsSession, connect
from auditor.clouds.base import Cloud

CLOUD: Cloud[AwsSession] = Cloud(
    name="aws",
    title="AWS",
    kinds=KINDS,
    connect=connect,
    account_model=AwsAccount,
    markers=MARKERS,
    templates=TEMPLATES,
    computed_names=COMPUTED_NAMES,
    policy=policy,
    expand=expand,
    quotas=quotas,
    console_url=console_url,
    fetch_prices=fetch_prices,
    example_id="123456789012",
    starter_lines=(
        "# profile: ci",
        "# role_arn: arn:aws:iam::123456789012:role/leak-auditor",
        "# regions: [us-east-1, us-east-2]",
    ),
    starter_match=("ci-op-*", "ci-ln-*"),
)
