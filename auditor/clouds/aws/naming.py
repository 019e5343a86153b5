"""How clusters mark and name what they make on AWS."""

import re
from collections.abc import Mapping

from auditor.clouds.naming import ComputedName, Marker, Meaning, Template
from auditor.model import Evidence

CLUSTER_KEY = "kubernetes.io/cluster/"
CLUSTER_API_KEY = "sigs.k8s.io/cluster-api-provider-aws/cluster/"
HIVE_PRIVATE_LINK = "hive.openshift.io/private-link-access-for"

MARKERS = (
    Marker(CLUSTER_KEY + "{id}", "owned"),
    Marker(CLUSTER_KEY + "{id}", "shared", Meaning.SHARED),
    Marker(CLUSTER_API_KEY + "{id}", "owned"),
    Marker(CLUSTER_API_KEY + "{id}", "shared", Meaning.SHARED),
    Marker("KubernetesCluster", "{id}"),
    Marker(HIVE_PRIVATE_LINK, "{id}"),
    Marker("openshiftClusterID", "{id}", Meaning.UUID),
    Marker("hypershift.openshift.io/infra-id", "{id}", Meaning.HOSTED),
)

TEMPLATES = (
    Template("bucket", r"{id}-image-registry(?:-.*)?"),
    Template("bucket", r"openshift-bootstrap-data-{id}"),
    Template("instance-profile", r"{id}-(?:master|worker|bootstrap)-profile", legacy=True),
    Template("iam-role", r"{id}-(?:master|worker|bootstrap)-role"),
)


def _cluster_name(infra_id: str) -> str:
    return re.sub(r"-[bcdfghjklmnpqrstvwxz2456789]{5}$", "", infra_id)


COMPUTED_NAMES = (
    ComputedName(("iam-user",), lambda infra_id: f"{infra_id[:20]}-", Evidence.WEAK, "the infraID cut to 20 letters"),
    ComputedName(
        ("iam-role",),
        lambda infra_id: f"{_cluster_name(infra_id)}-openshift-",
        Evidence.WEAK,
        "the cluster's name, as ccoctl names roles",
    ),
    ComputedName(
        ("bucket", "oidc-provider"),
        lambda infra_id: f"{_cluster_name(infra_id)}-oidc",
        Evidence.WEAK,
        "the cluster's name, as ccoctl names issuers",
    ),
)

_HOSTED_KEYS = (
    "hypershift.openshift.io/cluster-name",
    "hypershift.openshift.io/prow-job-id",
    "rosa_hcp_policies",
    "aws:eks:cluster-name",
    "eks:cluster-name",
)


def marked_owned(tags: Mapping[str, str]) -> bool:
    return any(key.startswith((CLUSTER_KEY, CLUSTER_API_KEY)) and value == "owned" for key, value in tags.items())


def marked_hosted(tags: Mapping[str, str]) -> bool:
    """Signs of a hosted control plane that do not name the cluster. Hosted ROSA's infraID is its service id."""
    service_id = tags.get("api.openshift.com/id")
    return any(key in tags for key in _HOSTED_KEYS) or bool(service_id and f"{CLUSTER_KEY}{service_id}" in tags)
