import pytest

from auditor.clouds.calls import Caller
from auditor.clouds.gcp import CLOUD
from auditor.runtime import Deadline
from auditor.scan import scan_account
from tests.clouds.gcp.standin import Gcp
from tests.support.product import HurriedRuntime


@pytest.fixture
def gcp(tmp_path, monkeypatch):
    with Gcp() as cloud:
        for name, value in cloud.environment(tmp_path).items():
            monkeypatch.setenv(name, value)
        yield cloud


@pytest.fixture
def scan(gcp):
    return lambda **keys: scan_account(CLOUD.account_model(**gcp.account(**keys)), HurriedRuntime(200))


@pytest.fixture
def session(gcp):
    runtime = HurriedRuntime(200)
    connected = CLOUD.connect(CLOUD.account_model(**gcp.account()), Caller(runtime, Deadline(runtime, 10**6)))
    connected.identify()
    return connected
