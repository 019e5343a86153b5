"""How the installer, its operators and the cloud controller manager mark what they make."""

import hashlib
import re

from auditor.clouds.gcp.paths import Item, path_of
from auditor.clouds.links import inside, uses
from auditor.clouds.naming import ComputedName, Marker, Meaning, Template
from auditor.model import Evidence, Flag, Link

_ANY_ID = r".+-[bcdfghjklmnpqrstvwxz2456789]{5}"

# A Service's load balancer: "a" and its UID.
BALANCER_NAME = re.compile(r"(?<![0-9a-z])a[0-9a-f]{31}(?![0-9a-z])")
CLAIM_NAME = re.compile(r"(.*-)?pvc-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
INSTALLERS_ADDRESS = re.compile(rf"{_ANY_ID}-(cluster-(public-)?ip|api-internal|apiserver)")
INSTALLERS_ZONE = re.compile(rf"{_ANY_ID}-private-zone")
NODE_TAG = re.compile(r"(.+)-(?:master|control-plane|worker|bootstrap)")

_CONTROLLER_NAME = re.compile(r"a[0-9a-f]{31}(-hc)?|k8s-(ig--[0-9a-f]{16}|(fw-)?a[0-9a-f]{31}(-.+)?|[0-9a-f]{16}-.+)")
_NODE = r"{id}-(bootstrap|master-(\w{5}-)?\d+|(worker|infra)-[a-z]-\w{5})"

MARKERS = (
    Marker("kubernetes-io-cluster-{id}", "owned"),
    Marker("kubernetes-io-cluster-{id}", "shared", Meaning.SHARED),
    Marker("capg-cluster-{id}", "owned"),
    Marker("capg-cluster-{id}", "shared", Meaning.SHARED),
)

TEMPLATES = (
    Template("instance", _NODE),
    Template("disk", _NODE),
    Template("target-pool", _NODE),
    Template("instance-group", r"{id}-(bootstrap|master-[a-z]+-[a-z]+\d+-[a-z])"),
    Template("image", "{id}-rhcos-image"),
    *(
        Template(kind, "{id}-(api-internal|apiserver)")
        for kind in ("forwarding-rule", "target-tcp-proxy", "backend-service", "health-check", "address")
    ),
    *(Template(kind, "{id}-api") for kind in ("forwarding-rule", "target-pool", "http-health-check")),
    Template("address", "{id}-cluster-(public-)?ip"),
    Template("firewall", "{id}-(master|control-plane|worker|bootstrap)"),
    Template("router", "{id}-(network-)?router"),
    Template("subnetwork", "{id}-(master|worker)-subnet"),
    Template("network", "{id}-network"),
    Template("bucket", "{id}-(image-registry-.+|bootstrap-ignition)"),
    Template("dns-zone", "{id}-private-zone"),
    Template("service-account", "{id}-([mw]|(master|worker)-node|(openshift|cloud-credential-operator)-.+)"),
    Template("policy-binding", "{id}-[mw]"),
)


def controller_id(infra_id: str) -> str:
    return hashlib.md5(infra_id.encode(), usedforsecurity=False).hexdigest()[:16]


COMPUTED_NAMES = (
    ComputedName(
        ("instance-group",),
        lambda infra_id: f"k8s-ig--{controller_id(infra_id)}",
        Evidence.NAME,
        "a hash of the infraID",
    ),
    ComputedName(
        ("backend-service", "health-check", "http-health-check", "firewall"),
        lambda infra_id: f"k8s-{controller_id(infra_id)}-",
        Evidence.NAME,
        "a hash of the infraID",
    ),
    ComputedName(("disk",), lambda infra_id: f"{infra_id}-dynamic"[:22] + "-pvc-", Evidence.WEAK, "a cut-down infraID"),
    ComputedName(
        ("service-account", "policy-binding"), lambda infra_id: f"{infra_id[:12]}-", Evidence.WEAK, "a cut-down infraID"
    ),
)


def generated(item: Item) -> bool:
    """Whether a Kubernetes controller made this part of a load balancer."""
    return bool(_CONTROLLER_NAME.fullmatch(item["name"])) or '"kubernetes.io/service-name"' in item.get(
        "description", ""
    )


def origin(made_by_controller: bool) -> list[Flag]:
    return [] if made_by_controller else [Flag.HANDMADE]


def placement(item: Item, has_backends: bool = False) -> list[Link]:
    """Being in a cluster's network makes it the cluster's only if a controller made it and no backend says more."""
    link = inside if generated(item) and not has_backends else uses
    return [link("network", path_of(item.get("network"))), link("subnetwork", path_of(item.get("subnetwork")))]
