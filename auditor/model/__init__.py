"""Frozen values that pass between the stages. No I/O."""

from auditor.model.history import ClusterRecord, History, Keep, ResourceRecord
from auditor.model.inventory import GLOBAL, AccountView, Flag, Gap, Inventory, Link, LinkType, Quota, Resource, Tags
from auditor.model.judgement import Answer, Attribution, Claim, ClusterName, Evidence, State, Verdict
from auditor.model.plan import Action, Decision, Outcome, Plan, Problem, Run, Status, Unmark

__all__ = [
    "GLOBAL",
    "AccountView",
    "Action",
    "Answer",
    "Attribution",
    "Claim",
    "ClusterName",
    "ClusterRecord",
    "Decision",
    "Evidence",
    "Flag",
    "Gap",
    "History",
    "Inventory",
    "Keep",
    "Link",
    "LinkType",
    "Outcome",
    "Plan",
    "Problem",
    "Quota",
    "Resource",
    "ResourceRecord",
    "Run",
    "State",
    "Status",
    "Tags",
    "Unmark",
    "Verdict",
]
