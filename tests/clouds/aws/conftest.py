import json

import pytest

# The source identity makes these, not the role that the generated policy is for.
BEFORE_ASSUMING = ("sts:AssumeRole", "organizations:")


@pytest.fixture
def aws(request, monkeypatch):
    """An empty account, which the SDK's environment points at. Parametrize indirectly for other regions."""
    from auditor.clouds.aws import CLOUD
    from tests.clouds.aws.bed import AwsBed

    with AwsBed(*([request.param] if hasattr(request, "param") else [])) as bed:
        for name, value in bed.environment().items():
            monkeypatch.setenv(name, value)
        yield bed
    allowed = {action for statement in json.loads(CLOUD.policy(True))["Statement"] for action in statement["Action"]}
    lacking = {permission for permission in bed.used_by_product - allowed if not permission.startswith(BEFORE_ASSUMING)}
    assert not lacking, f"the generated policy lacks {sorted(lacking)}"
