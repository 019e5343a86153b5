from tests.report.runs import paper_cloud
from tests.report.stores import engine, state, store

__all__ = ["engine", "paper_cloud", "state", "store"]
