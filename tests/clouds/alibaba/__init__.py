from contextlib import contextmanager

from tests.clouds.alibaba.standin import ENVIRONMENT, Alibaba


@contextmanager
def small_dead_cluster(infra_id):
    """Yields the running stand-in, its account's entry for the config, and the environment that a run needs."""
    with Alibaba() as cloud:
        cloud.vswitch(f"{infra_id}-vswitch-a", cloud.vpc(f"{infra_id}-vpc", owner=infra_id))
        cloud.eip(f"{infra_id}-eip")
        yield cloud, cloud.entry(), ENVIRONMENT
