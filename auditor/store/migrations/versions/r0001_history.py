"""History, journal and keeps."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(type_: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "clusters",
        *_required(sa.Text, "scope", "infra_id", "uuid"),
        *_required(sa.DateTime, "first_seen", "last_seen"),
        sa.Column("quiet_since", sa.DateTime),
        sa.Column("collecting_since", sa.DateTime),
        sa.Column("expires", sa.DateTime),
        *_required(sa.Boolean, "has_machines", "marked", "confirmed", "hosted"),
        sa.PrimaryKeyConstraint("scope", "infra_id"),
    )
    op.create_table(
        "resources",
        *_required(sa.Text, "scope", "identity", "member_of"),
        *_required(sa.DateTime, "first_seen"),
        sa.Column("idle_since", sa.DateTime),
        sa.Column("proof", sa.JSON),
        sa.PrimaryKeyConstraint("scope", "identity"),
    )
    op.create_table(
        "journal",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=True),
        *_required(sa.DateTime, "at"),
        *_required(sa.Text, "run", "event", "step", "cloud", "account", "region", "kind", "id", "name"),
        *_required(sa.Text, "infra_id", "rule", "evidence", "detail"),
    )
    for column in ("at", "id", "infra_id"):
        op.create_index(f"ix_journal_{column}", "journal", [column])
    op.create_table(
        "keeps",
        *_required(sa.Text, "target", "reason", "author"),
        *_required(sa.DateTime, "until", "created"),
        sa.PrimaryKeyConstraint("target"),
    )
