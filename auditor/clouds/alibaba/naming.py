"""How the installer and the controllers mark and name what they make."""

import re
from collections.abc import Mapping

from auditor.clouds.naming import Marker, Meaning, Template

_CLUSTER_KEY = "kubernetes.io/cluster/"
_NODE = "(bootstrap|master|worker)"
_INSTALLERS_GROUP = re.compile(r".+-[bcdfghjklmnpqrstvwxz2456789]{5}-rg")

MARKERS = (
    Marker(_CLUSTER_KEY + "{id}", "owned"),
    Marker(_CLUSTER_KEY + "{id}", "shared", Meaning.SHARED),
    Marker("ack.aliyun.com", "{id}"),
)

TEMPLATES = (
    Template("instance", r"{id}-(bootstrap|master-\d+)"),
    Template("disk", r"{id}_sys_disk-.+"),
    Template("security-group", r"{id}[-_]sg[-_]" + _NODE),
    Template("nat-gateway", r"{id}-ngw"),
    Template("eip", r"{id}-eip"),
    Template("vswitch", r"{id}-vswitch-.+"),
    Template("vpc", r"{id}-vpc"),
    Template("bucket", r"{id}-(bootstrap|image-registry(-.*)?)"),
    Template("ram-role", r"{id}-role-" + _NODE),
    Template("ram-policy", r"{id}-policy-" + _NODE),
    Template("resource-group", r"{id}-rg"),
)


def is_a_clusters_group(name: str, tags: Mapping[str, str]) -> bool:
    """Whether a resource group was made for one cluster. Any other holds unrelated things, and ties none together."""
    owned = any(key.startswith(_CLUSTER_KEY) and value == "owned" for key, value in tags.items())
    return owned or "ack.aliyun.com" in tags or bool(_INSTALLERS_GROUP.fullmatch(name))
