from contextlib import contextmanager

from tests.clouds.alibaba.standin import ENVIRONMENT, Alibaba


@contextmanager
def small_dead_cluster(infra_id):
    """A stand-in with three leftovers of `infra_id`. It has `entry()` for the config, `environment` and `left()`."""
    with Alibaba() as cloud:
        vpc = cloud.vpc(f"{infra_id}-vpc", owner=infra_id)
        cloud.vswitch(f"{infra_id}-vswitch-a", vpc)
        cloud.eip(f"{infra_id}-eip")
        cloud.environment = ENVIRONMENT
        yield cloud
