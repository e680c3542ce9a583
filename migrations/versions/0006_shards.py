"""The shards of suites that are split over workers."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("whole", sa.Text()))
    is_shard = sa.text("whole IS NOT NULL")
    op.create_index("ix_jobs_whole", "jobs", ["whole"], sqlite_where=is_shard, postgresql_where=is_shard)
    op.create_table(
        "shards",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("plan", sa.JSON(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("tests", "done", "failed", "reruns")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_shards")),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_shards_job_id"), ondelete="CASCADE"),
    )
    op.create_index(op.f("ix_shards_job_id"), "shards", ["job_id"])
