"""How the installer and the cluster's controllers mark and name what they make."""

import re

from auditor.clouds.naming import Marker, Meaning, Template
from auditor.clouds.openstack.services import Item

# In a tag string, server metadata or container metadata. Unlike on AWS, it holds the infraID.
OWNER_KEY = "openshiftClusterID"

MARKERS = (
    Marker(OWNER_KEY, "{id}"),
    Marker("cinder.csi.openstack.org/cluster", "{id}"),
    Marker("manila.csi.openstack.org/cluster", "{id}"),
    Marker("{id}-primaryClusterNetwork", "*", Meaning.SHARED),
    Marker("{id}-dual-stack-vips-port", "*", Meaning.SHARED),
)

# Descriptions that the cloud controller writes. Any other is a person's, who may name a cluster that only borrows.
_DESCRIPTIONS = {
    "load-balancer": r"kubernetes external service \S+ from cluster {id}",
    "floating-ip": r"floating ip for kubernetes external service \S+ from cluster {id}",
    "security-group": r"security group for (?:\S+ )?service loadbalancer in cluster {id}",
}

TEMPLATES = (
    *(Template(kind, pattern) for kind, pattern in _DESCRIPTIONS.items()),
    Template("load-balancer", r"kube_service_{id}_.+"),
    Template("server", r"{id}-(?:bootstrap|master-\d+)"),
    Template("server-group", r"{id}-(?:master|worker)"),
    Template("network", r"{id}-openshift"),
    Template("subnet", r"{id}-nodes"),
    Template("router", r"{id}-external-router"),
    Template("port", r"{id}-(?:api|ingress|bootstrap)-port"),
    Template("security-group", r"{id}-(?:master|worker)"),
    Template("image", r"{id}-(?:rhcos|ignition)"),
    Template("container", r"{id}-image-registry(?:-.*)?"),
)

# OpenStack CI drops the `ci-op-` from its names: 8 characters, 5 hex digits, then the infraID's suffix.
CI_NAMES = "-".join(["?" * 8, "[0-9a-f]" * 5, "?" * 5])


def controller_description(kind: str, item: Item) -> str | None:
    description = item.get("description") or ""
    return description if re.fullmatch(_DESCRIPTIONS[kind].format(id=r"\S+"), description.lower()) else None
