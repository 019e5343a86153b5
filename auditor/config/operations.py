"""The sections for unattended running."""

from auditor.config.values import Section


class OperationsSettings(Section):
    """Top-level keys of the config."""
