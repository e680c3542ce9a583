"""Users, projects, tokens and share links; turns and routes in the queue; workers' offers."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_people()
    _add_credentials()
    _extend_jobs()
    op.add_column("blobs", sa.Column("stored_size", sa.BigInteger()))
    # A name and a value together can be longer than PostgreSQL can index.
    op.drop_index("ix_labels_name_value", "labels")
    op.create_index(op.f("ix_labels_value"), "labels", ["value"])
    # Workers announce themselves again, and browsers sign in again.
    op.execute("DELETE FROM sessions")
    op.drop_table("workers")
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("toolchain", sa.JSON(), nullable=False),
        sa.Column("offers", sa.JSON(), nullable=False),
        sa.Column("slots", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.Column("announced_at", sa.Double(), nullable=False),
        sa.Column("ready_at", sa.Double()),
    )


def _add_people() -> None:
    users = op.create_table(
        "users",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("is_admin", sa.Boolean(), nullable=False),
        sa.Column("disabled", sa.Boolean(), nullable=False),
        sa.Column("rested_at", sa.Double(), nullable=False),
    )
    op.create_table("projects", sa.Column("name", sa.Text(), primary_key=True))
    op.create_table(
        "members",
        sa.Column("project", sa.Text(), sa.ForeignKey("projects.name", ondelete="CASCADE"), primary_key=True),
        sa.Column("person", sa.Text(), sa.ForeignKey("users.name"), primary_key=True, index=True),
        sa.Column("role", sa.Text(), nullable=False),
    )
    op.bulk_insert(users, [{"name": "admin", "is_admin": True, "disabled": False, "rested_at": 0}])
    op.execute("INSERT INTO projects (name) SELECT project FROM jobs UNION SELECT 'default'")


def _add_credentials() -> None:
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("sha256", sa.Text(), nullable=False, unique=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), sa.ForeignKey("users.name"), nullable=False),
        sa.Column("project", sa.Text(), sa.ForeignKey("projects.name", ondelete="CASCADE")),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double()),
        sa.Column("used_at", sa.Double()),
    )
    op.create_table(
        "shares",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("sha256", sa.Text(), nullable=False, unique=True),
        sa.Column("job_id", sa.Text(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("person", sa.Text(), sa.ForeignKey("users.name"), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double()),
    )


def _extend_jobs() -> None:
    # Never in a batch: SQLite would copy the table and drop the old one, which deletes every job's results.
    op.add_column("jobs", sa.Column("turn", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("route", sa.Text(), nullable=False, server_default="{}"))
    for name in ("worker", "idempotency_key", "fingerprint"):
        op.add_column("jobs", sa.Column(name, sa.Text()))
    for columns in (
        ["status", "turn", "number"],
        ["status", "person", "turn"],
        ["status", "route"],
        ["person", "number"],
        ["finished_at"],
    ):
        op.create_index(op.f(f"ix_jobs_{'_'.join(columns)}"), "jobs", columns)
    op.create_index(op.f("ix_jobs_idempotency_key_person"), "jobs", ["idempotency_key", "person"], unique=True)
    connection = op.get_bind()
    for target in connection.scalars(sa.text("SELECT DISTINCT target FROM jobs")).all():
        route = json.dumps({"executor": "simulator", "target": target})
        connection.execute(
            sa.text("UPDATE jobs SET route = :route WHERE target = :target"), {"route": route, "target": target}
        )
