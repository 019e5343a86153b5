"""The resource kinds, by service."""

from auditor.clouds.aws.kinds import (
    balancers,
    buckets,
    compute,
    disks,
    dns,
    efs,
    endpoints,
    gateways,
    iam,
    interfaces,
    networks,
)

_MODULES = (compute, disks, balancers, networks, gateways, interfaces, endpoints, efs, buckets, dns, iam)
KINDS = tuple(kind for module in _MODULES for kind in module.KINDS)
