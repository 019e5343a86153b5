from contextlib import contextmanager


@contextmanager
def dead_cluster(infra_id="dead-ddddd"):
    """Start the stand-in with one small dead cluster. Yields the config entry, the environment, and a function
    that returns what is left of the cluster."""
    from tests.clouds.aws.bed import AwsBed

    with AwsBed() as bed:
        cluster = bed.cluster(infra_id).network().groups().volumes()
        yield bed.entry(name="ci-aws"), bed.environment(), lambda: bed.left(cluster)
