"""The services that are called, and the collections that they hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

Item = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Service:
    type: str  # in the catalog
    title: str
    version: str  # added to an endpoint that names none
    microversions: tuple[str, ...] = ()  # the best first
    # The filter that keeps a listing to one project, where an admin's would cover all.
    project_filter: str = ""


# From 2.69 Nova admits to servers in a cell that is down; from 2.47 it gives a flavor's size.
NOVA = Service("compute", "Nova", "v2.1", ("2.69", "2.47"))
NEUTRON = Service("network", "Neutron", "v2.0", project_filter="project_id")
OCTAVIA = Service("load-balancer", "Octavia", "v2.0", project_filter="project_id")
CINDER = Service("block-storage", "Cinder", "v3")
GLANCE = Service("image", "Glance", "v2", project_filter="owner")
SWIFT = Service("object-store", "Swift", "v1")
# From 2.73 a Manila snapshot has metadata; from 2.17 it names its project.
MANILA = Service("shared-file-system", "Manila", "v2", ("2.73", "2.17"))
SERVICES = (NOVA, NEUTRON, OCTAVIA, CINDER, GLANCE, SWIFT, MANILA)


class Paging(Enum):
    LINK = auto()  # the reply links to the next page
    OFFSET = auto()


@dataclass(frozen=True, slots=True)
class Collection:
    service: Service
    path: str
    key: str  # of the list in a reply
    read_rule: str  # in the service's policy
    delete_rule: str = ""
    detail: bool = False  # whether full items are listed at PATH/detail
    paging: Paging = Paging.LINK
    project_field: str = "project_id"
    extension: bool = False  # a cloud may lack it, and then answers 404


def _neutron(path: str, noun: str, extension: bool = False) -> Collection:
    return Collection(NEUTRON, path, path.replace("-", "_"), f"get_{noun}", f"delete_{noun}", extension=extension)


NETWORKS = _neutron("networks", "network")
SUBNETS = _neutron("subnets", "subnet")
PORTS = _neutron("ports", "port")
SECURITY_GROUPS = _neutron("security-groups", "security_group", extension=True)
ROUTERS = _neutron("routers", "router", extension=True)
FLOATING_IPS = _neutron("floatingips", "floatingip", extension=True)
TRUNKS = _neutron("trunks", "trunk", extension=True)
SERVERS = Collection(
    NOVA,
    "servers",
    "servers",
    "os_compute_api:servers:detail",
    "os_compute_api:servers:delete",
    detail=True,
    project_field="tenant_id",
)
SERVER_GROUPS = Collection(
    NOVA,
    "os-server-groups",
    "server_groups",
    "os_compute_api:os-server-groups:index",
    "os_compute_api:os-server-groups:delete",
    paging=Paging.OFFSET,
)
KEY_PAIRS = Collection(NOVA, "os-keypairs", "keypairs", "os_compute_api:os-keypairs:index")
LOAD_BALANCERS = Collection(
    OCTAVIA,
    "lbaas/loadbalancers",
    "loadbalancers",
    "os_load-balancer_api:loadbalancer:get_all",
    "os_load-balancer_api:loadbalancer:delete",
)
VOLUMES = Collection(
    CINDER,
    "volumes",
    "volumes",
    "volume:get_all",
    "volume:delete",
    detail=True,
    project_field="os-vol-tenant-attr:tenant_id",
)
VOLUME_SNAPSHOTS = Collection(
    CINDER,
    "snapshots",
    "snapshots",
    "volume:get_all_snapshots",
    "volume:delete_snapshot",
    detail=True,
    project_field="os-extended-snapshot-attributes:project_id",
)
IMAGES = Collection(GLANCE, "images", "images", "get_images", "delete_image", project_field="owner")
SHARES = Collection(MANILA, "shares", "shares", "share:get_all", "share:delete", detail=True, paging=Paging.OFFSET)
SHARE_SNAPSHOTS = Collection(
    MANILA,
    "snapshots",
    "snapshots",
    "share_snapshot:get_all_snapshots",
    "share:delete_snapshot",
    detail=True,
    paging=Paging.OFFSET,
)
