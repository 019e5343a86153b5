import os
from pathlib import Path

import pytest
from hypothesis import settings

from auditor.loopback import confine, forget_credentials

ROOT = Path(__file__).parent.parent

forget_credentials()
confine()
os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT / "tests/support/guard"), str(ROOT)])

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def product(tmp_path):
    from tests.support.product import Product

    return Product(tmp_path)


@pytest.fixture
def cloud():
    from tests.support.memory_cloud import MemoryCloud

    with MemoryCloud() as cloud:
        yield cloud
