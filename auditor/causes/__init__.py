"""How a leak came about, and which CI job made its cluster. Pure."""

from auditor.causes.catalogue import CAUSES, UNKNOWN, Cause
from auditor.causes.jobs import job_names, job_of
from auditor.causes.recognise import recognise

__all__ = ["CAUSES", "UNKNOWN", "Cause", "job_names", "job_of", "recognise"]
