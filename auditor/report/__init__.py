"""The HTML report, the CSV files and the digest."""

from auditor.report.write import write_reports

__all__ = ["write_reports"]
