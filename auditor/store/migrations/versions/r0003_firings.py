"""When each scheduled job last began."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "firings",
        sa.Column("job", sa.Text, primary_key=True),
        sa.Column("timetable", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
    )
