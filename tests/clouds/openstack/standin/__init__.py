"""A stand-in OpenStack. The tests that also run on the real services hold its refusals to theirs."""

from tests.clouds.openstack.standin.cloud import OpenStackStandIn

__all__ = ["OpenStackStandIn"]
