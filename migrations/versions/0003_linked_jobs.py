"""Linked jobs, and the keys by which they find their parents' compilations."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("parent", sa.Text()))
    op.create_index(op.f("ix_jobs_parent"), "jobs", ["parent"])
    op.add_column("compilations", sa.Column("key", sa.Text()))
