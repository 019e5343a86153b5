from contextlib import contextmanager


@contextmanager
def small_dead_cluster(folder):
    """Yields the running stand-in, its account's entry for the config, and the environment that a run needs."""
    from tests.clouds.gcp.clusters import DEAD, Cluster
    from tests.clouds.gcp.standin import Gcp

    with Gcp() as cloud:
        cluster = Cluster(cloud, DEAD).with_groups()
        cluster.internal_balancer()
        cluster.disk(cluster.claim_name(), labels=cluster.labels)
        yield cloud, cloud.account(name="gcp"), cloud.environment(folder)
