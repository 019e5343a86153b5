from tests.report.runs import paper_cloud
from tests.report.stores import engine

__all__ = ["engine", "paper_cloud"]
