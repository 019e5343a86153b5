"""The shape of an infraID: a cluster name, cut to 21 characters, and a random suffix."""

import re

SUFFIX = "-[bcdfghjklmnpqrstvwxz2456789]{5}"
LONGEST_STEM = 21

_SUFFIXED = re.compile(f"(.+){SUFFIX}")


def stem(infra_id: str) -> str:
    """What is left of the cluster name; empty where the ID has no random suffix."""
    match = _SUFFIXED.fullmatch(infra_id)
    return match[1] if match else ""


def stem_of_name(cluster_name: str) -> str:
    """The stem that the installer makes of a cluster name."""
    return re.sub(r"[^a-z0-9]+", "-", cluster_name.lower())[:LONGEST_STEM].rstrip("-")
