"""Who owns what, with evidence. Pure."""

from auditor.correlate.ownership import Ownership, correlate, weaken_cluster_names

__all__ = ["Ownership", "correlate", "weaken_cluster_names"]
