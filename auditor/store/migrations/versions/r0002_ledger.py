"""The ledger of runs and leaks."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _required(type_: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "runs",
        *_required(sa.Text, "id", "command", "out"),
        *_required(sa.DateTime, "started"),
        sa.Column("finished", sa.DateTime),
        *_required(sa.Boolean, "complete"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runs_started", "runs", ["started"])
    op.create_table(
        "run_accounts",
        *_required(sa.Text, "run_id", "scope", "name"),
        *_required(sa.DateTime, "started"),
        *_required(sa.Boolean, "scanned"),
        *_required(sa.Integer, "leaks", "unpriced", "planned", "deleted", "stuck", "gaps"),
        *_required(sa.Double, "monthly_usd", "deleted_monthly_usd"),
        sa.PrimaryKeyConstraint("run_id", "scope"),
    )
    op.create_index("ix_run_accounts_scope_started", "run_accounts", ["scope", "started"])
    op.create_table(
        "leaks",
        sa.Column("row", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *_required(sa.Text, "scope", "identity", "account", "cloud", "region", "kind", "resource_id", "name"),
        *_required(sa.Text, "infra_id", "verdict", "action", "cause", "job", "last_run", "stuck_on", "ending"),
        *_required(sa.DateTime, "since", "first_seen", "last_seen"),
        *_required(sa.Integer, "runs", "stuck_from"),
        *_required(sa.Boolean, "stuck_root", "tried", "awaited"),
        sa.Column("monthly_usd", sa.Double),
        sa.Column("due", sa.DateTime),
        sa.Column("ended", sa.DateTime),
    )
    op.create_index("ix_leaks_scope_ended", "leaks", ["scope", "ended"])
