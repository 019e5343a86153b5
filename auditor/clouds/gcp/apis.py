"""The Compute collections that hold a cluster's resources."""

from auditor.clouds.gcp.compute import Collection

INSTANCES = Collection("instances", zones="Instances")
MANAGERS = Collection("instanceGroupManagers", zones="InstanceGroupManagers", regions="RegionInstanceGroupManagers")
AUTOSCALERS = Collection("autoscalers", zones="Autoscalers", regions="RegionAutoscalers")
TEMPLATES = Collection("instanceTemplates", regions="RegionInstanceTemplates", everywhere="InstanceTemplates")
GROUPS = Collection("instanceGroups", zones="InstanceGroups")

DISKS = Collection("disks", zones="Disks", regions="RegionDisks")
SNAPSHOTS = Collection("snapshots", regions="RegionSnapshots", everywhere="Snapshots", aggregated=False)
IMAGES = Collection("images", everywhere="Images", aggregated=False)

ATTACHMENTS = Collection("serviceAttachments", regions="ServiceAttachments")
RULES = Collection("forwardingRules", regions="ForwardingRules", everywhere="GlobalForwardingRules")
PROXIES = Collection("targetTcpProxies", regions="RegionTargetTcpProxies", everywhere="TargetTcpProxies")
POOLS = Collection("targetPools", regions="TargetPools")
SERVICES = Collection("backendServices", regions="RegionBackendServices", everywhere="BackendServices")
CHECKS = Collection("healthChecks", regions="RegionHealthChecks", everywhere="HealthChecks")
HTTP_CHECKS = Collection("httpHealthChecks", everywhere="HttpHealthChecks", has_client=False)
ADDRESSES = Collection("addresses", regions="Addresses", everywhere="GlobalAddresses")

FIREWALLS = Collection("firewalls", everywhere="Firewalls", aggregated=False)
ROUTERS = Collection("routers", regions="Routers")
ROUTES = Collection("routes", everywhere="Routes", aggregated=False)
SUBNETWORKS = Collection("subnetworks", regions="Subnetworks")
NETWORKS = Collection("networks", everywhere="Networks", aggregated=False)
