from contextlib import contextmanager

from tests.clouds.openstack.project import Project
from tests.clouds.openstack.standin import OpenStackStandIn


@contextmanager
def small_dead_cluster(folder, infra_id="dead-ddddd"):
    """Starts the stand-in, and yields its account entry, its environment and the project, whose `state()` lists all."""
    with OpenStackStandIn() as cloud:
        project = Project(cloud)
        project.small_cluster(infra_id)
        yield (*project.account(folder), project)
