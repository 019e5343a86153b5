"""A test that takes `project` runs on the stand-in and on the real services; `standin_project` on the first alone."""

import pytest

from auditor.runtime import Runtime
from tests.clouds.openstack.client import Bed
from tests.clouds.openstack.driver import Driver
from tests.clouds.openstack.project import Project
from tests.clouds.openstack.standin import OpenStackStandIn


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore:Support for InfluxDB")  # the SDK says so on every connection


@pytest.fixture
def standin():
    with OpenStackStandIn() as cloud:
        yield cloud


@pytest.fixture(scope="session")
def bed():
    return Bed()


@pytest.fixture(params=["standin", pytest.param("bed", marks=pytest.mark.openstack_bed)])
def project(request, product):
    if request.param == "bed":
        product.runtime = Runtime()  # real services do not hurry
    return Project(request.getfixturevalue(request.param))


@pytest.fixture
def standin_project(standin):
    return Project(standin)


@pytest.fixture
def drive(product, monkeypatch):
    """Points the product at a project."""
    return lambda project, **options: Driver(product, monkeypatch, project, **options)
