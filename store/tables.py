"""The schema. Times are seconds since 1970 on the database's clock. A change here needs a revision in migrations/."""

from typing import Annotated, Any

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, Integer, MetaData, Text, text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

# SQLite numbers rows by itself only for a key that is spelt INTEGER.
_Serial = BigInteger().with_variant(Integer, "sqlite")
_JobKey = Annotated[str, mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)]
_BlobReference = Annotated[str, mapped_column(ForeignKey("blobs.sha256"), index=True)]
_IS_SHARD = text("whole IS NOT NULL")


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: Text, float: Double}  # noqa: RUF012


class JobRow(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        Index(None, "status", "number"),
        Index(None, "project", "number"),
        Index(None, "person", "number"),
        Index(None, "status", "turn", "number"),
        Index(None, "status", "person", "turn"),
        Index(None, "status", "route"),
        Index(None, "idempotency_key", "person", unique=True),
        Index(None, "whole", sqlite_where=_IS_SHARD, postgresql_where=_IS_SHARD),
    )

    number: Mapped[int] = mapped_column(_Serial, primary_key=True)
    """The order of submission."""
    id: Mapped[str] = mapped_column(unique=True)
    status: Mapped[str]
    name: Mapped[str]
    person: Mapped[str]
    pinned: Mapped[bool] = mapped_column(default=False)
    project: Mapped[str]
    target: Mapped[str]
    settings: Mapped[dict[str, Any]] = mapped_column(JSON)
    created_at: Mapped[float]
    started_at: Mapped[float | None]
    finished_at: Mapped[float | None] = mapped_column(index=True)
    attempt: Mapped[int] = mapped_column(default=0)
    """Rises with each claim. A worker's write counts only while its number is the current one."""
    lost_attempts: Mapped[int] = mapped_column(default=0)
    lease_expires_at: Mapped[float | None]
    last_event: Mapped[int] = mapped_column(default=0)
    turn: Mapped[int] = mapped_column(BigInteger, server_default="0")
    """Jobs start in the order of their turns, and within a turn in that of submission."""
    route: Mapped[str] = mapped_column(server_default="{}")
    worker: Mapped[str | None]
    """The last to claim it."""
    idempotency_key: Mapped[str | None]
    fingerprint: Mapped[str | None]
    """Of the settings and files that came with the key."""
    parent: Mapped[str | None] = mapped_column(index=True)
    """The job that it repeats, which may since have been deleted."""
    whole: Mapped[str | None]
    """Set in a row that is no job, but a shard of this one that has yet to end. Only the queue shows it."""


class ShardRow(Base):
    __tablename__ = "shards"

    id: Mapped[str] = mapped_column(primary_key=True)
    """Also that of its row in `jobs`, until it ends."""
    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    plan: Mapped[dict[str, Any]] = mapped_column(JSON, deferred=True)
    """A `Shard`. Empty once it has ended."""
    tests: Mapped[int]
    done: Mapped[int] = mapped_column(default=0)
    failed: Mapped[int] = mapped_column(default=0)
    reruns: Mapped[int] = mapped_column(default=0)


class LabelRow(Base):
    __tablename__ = "labels"

    job_id: Mapped[_JobKey]
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str] = mapped_column(index=True)


class EventRow(Base):
    """A job's results are its events, so the answer and the stream cannot disagree."""

    __tablename__ = "events"

    job_id: Mapped[_JobKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    json: Mapped[str]


class BlobRow(Base):
    __tablename__ = "blobs"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    size: Mapped[int] = mapped_column(BigInteger)
    stored_size: Mapped[int | None] = mapped_column(BigInteger)
    """Compressed. None until it has been measured."""
    stored_at: Mapped[float]


class JobFileRow(Base):
    __tablename__ = "job_files"

    job_id: Mapped[_JobKey]
    submitted: Mapped[bool] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    sha256: Mapped[_BlobReference]


class CompilationRow(Base):
    """One run of the compiler. It lives for as long as a job uses it."""

    __tablename__ = "compilations"

    id: Mapped[int] = mapped_column(_Serial, primary_key=True)
    kernel: Mapped[str] = mapped_column(index=True)
    key: Mapped[str | None]
    """As in the cache, where another run may hold it. None if it has no bundle."""
    summary: Mapped[dict[str, Any]] = mapped_column(JSON)
    passes: Mapped[list[dict[str, Any]]] = mapped_column(JSON, deferred=True)
    dumps: Mapped[list[list[Any]]] = mapped_column(JSON, deferred=True)
    """The fields of a `dumps.Position` for each dump, in the order of the passes."""


class CompilationFileRow(Base):
    __tablename__ = "compilation_files"

    compilation_id: Mapped[int] = mapped_column(ForeignKey("compilations.id", ondelete="CASCADE"), primary_key=True)
    role: Mapped[str] = mapped_column(primary_key=True)
    """artifact, frame (of dumps) or bundle."""
    name: Mapped[str] = mapped_column(primary_key=True)
    sha256: Mapped[_BlobReference]


class JobCompilationRow(Base):
    __tablename__ = "job_compilations"

    job_id: Mapped[_JobKey]
    position: Mapped[int] = mapped_column(primary_key=True)
    compilation_id: Mapped[int] = mapped_column(ForeignKey("compilations.id"), index=True)


class CacheRow(Base):
    __tablename__ = "compile_cache"

    key: Mapped[str] = mapped_column(primary_key=True)
    compilation_id: Mapped[int] = mapped_column(ForeignKey("compilations.id", ondelete="CASCADE"), index=True)


class WorkerRow(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    toolchain: Mapped[dict[str, Any]] = mapped_column(JSON, deferred=True)
    offers: Mapped[dict[str, list[str]]] = mapped_column(JSON)
    slots: Mapped[int]
    state: Mapped[str]
    problem: Mapped[str | None]
    announced_at: Mapped[float]
    ready_at: Mapped[float | None]
    """When it last said that it takes jobs."""


class SessionRow(Base):
    __tablename__ = "sessions"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    """Of the cookie."""
    credential: Mapped[str]
    expires_at: Mapped[float]


class UserRow(Base):
    """Users are disabled and never deleted, so a name in the history always means the same person."""

    __tablename__ = "users"

    name: Mapped[str] = mapped_column(primary_key=True)
    is_admin: Mapped[bool] = mapped_column(default=False)
    disabled: Mapped[bool] = mapped_column(default=False)
    rested_at: Mapped[float] = mapped_column(default=0)
    """When their past submissions stop counting against their rate."""


class ProjectRow(Base):
    __tablename__ = "projects"

    name: Mapped[str] = mapped_column(primary_key=True)


class MemberRow(Base):
    __tablename__ = "members"

    project: Mapped[str] = mapped_column(ForeignKey("projects.name", ondelete="CASCADE"), primary_key=True)
    person: Mapped[str] = mapped_column(ForeignKey("users.name"), primary_key=True, index=True)
    role: Mapped[str]


class TokenRow(Base):
    __tablename__ = "tokens"

    id: Mapped[str] = mapped_column(primary_key=True)
    sha256: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    person: Mapped[str] = mapped_column(ForeignKey("users.name"))
    project: Mapped[str | None] = mapped_column(ForeignKey("projects.name", ondelete="CASCADE"))
    role: Mapped[str]
    created_at: Mapped[float]
    expires_at: Mapped[float | None]
    used_at: Mapped[float | None]


class ShareRow(Base):
    __tablename__ = "shares"

    id: Mapped[str] = mapped_column(primary_key=True)
    sha256: Mapped[str] = mapped_column(unique=True)
    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    person: Mapped[str] = mapped_column(ForeignKey("users.name"))
    created_at: Mapped[float]
    expires_at: Mapped[float | None]
    credential: Mapped[str | None]
    """The hash of the token that made it. Links from before schema 0004 have none."""


class BackupRow(Base):
    """At most one. Until it expires, no blob is removed."""

    __tablename__ = "backup"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    expires_at: Mapped[float]
