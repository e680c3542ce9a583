"""What each share link was made with, and the backup that is being taken."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("shares", sa.Column("credential", sa.Text()))
    op.create_table(
        "backup",
        sa.Column("id", sa.Integer(), autoincrement=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_backup")),
    )
