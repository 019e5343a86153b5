import pytest

from auditor.clouds.alibaba import CLOUD
from auditor.clouds.calls import Caller
from auditor.runtime import Deadline
from auditor.scan import scan_account
from tests.clouds.alibaba import models
from tests.clouds.alibaba.standin import ENVIRONMENT, Alibaba
from tests.support.product import HurriedRuntime


@pytest.fixture
def cloud(monkeypatch, tmp_path):
    """Every RPC exchange of every test is held to the typed SDKs' models."""
    for name, value in {**ENVIRONMENT, "HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    with Alibaba() as cloud:
        yield cloud
    for exchange in cloud.exchanges:
        models.check(*exchange)


@pytest.fixture
def product(product):
    product.runtime = HurriedRuntime(speed=100)
    return product


@pytest.fixture
def connect(cloud):
    def connect(**keys):
        runtime = HurriedRuntime(speed=1000)
        return CLOUD.connect(CLOUD.account_model(**cloud.entry(**keys)), Caller(runtime, Deadline(runtime, 1e6)))

    return connect


@pytest.fixture
def scan(cloud):
    return lambda **keys: scan_account(CLOUD.account_model(**cloud.entry(**keys)), HurriedRuntime(speed=100))
