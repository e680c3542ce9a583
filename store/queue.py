"""Workers, and how jobs get to them and come back from those that died."""

from typing import NamedTuple

from sqlalchemy import delete, select, update

from npubolt.events import StatusChange
from npubolt.request import JobSettings
from npubolt.result import Finding
from npubolt.toolchain import Toolchain
from store.attempt import Attempt
from store.backend import Backend, JobChange, NotFound
from store.tables import JobRow, WorkerRow


class Announcement(NamedTuple):
    toolchain: Toolchain
    problem: str | None


class Queue:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._database = backend.database

    def announce(self, name: str, toolchain: Toolchain, problem: str | None = None) -> None:
        """Replaces what the worker of this name said before. `problem` tells users why it takes no jobs."""
        values = {
            "toolchain": toolchain.model_dump(mode="json"),
            "problem": problem,
            "announced_at": self._database.now,
        }
        row = self._database.upsert(WorkerRow).values(name=name, **values)
        with self._database.write() as session:
            session.execute(row.on_conflict_do_update(index_elements=["name"], set_=values))

    def announcement(self) -> Announcement | None:
        """The latest one."""
        with self._database.read() as session:
            row = session.scalar(select(WorkerRow).order_by(WorkerRow.announced_at.desc()).limit(1))
        return Announcement(Toolchain.model_validate(row.toolchain), row.problem) if row else None

    def forget_problems(self) -> None:
        """The operator may have cured them. A worker that still has one announces it again when it starts."""
        with self._database.write() as session:
            session.execute(delete(WorkerRow).where(WorkerRow.problem.is_not(None)))

    def claim(self) -> Attempt | None:
        """Takes the oldest queued job, if there is one."""
        now = self._database.now
        oldest = select(JobRow.number).filter_by(status="queued").order_by(JobRow.number).limit(1)
        take = (
            update(JobRow)
            .where(JobRow.number == oldest.with_for_update(skip_locked=True).scalar_subquery())
            .filter_by(status="queued")
            .values(
                status="running",
                attempt=JobRow.attempt + 1,
                started_at=now,
                lease_expires_at=now + self._backend.settings.lease_seconds,
            )
            .returning(JobRow)
        )
        with self._database.write() as session:
            job = session.scalar(take)
            if job is None:
                return None
            JobChange(self._database, session, job).record([StatusChange(status="running")])
        self._backend.doorbell.ring(job.id)
        return Attempt(self._backend, job.id, job.attempt, JobSettings.model_validate(job.settings))

    def sweep(self) -> int:
        """Takes jobs back from workers that went silent, and returns how many it queued again."""
        expired = select(JobRow.id).filter_by(status="running").where(JobRow.lease_expires_at < self._database.now)
        with self._database.read() as session:
            job_ids = session.scalars(expired).all()
        requeued = 0
        for job_id in job_ids:
            try:
                with self._backend.change(job_id) as change:
                    if change.session.scalar(expired.filter_by(id=job_id)):  # a heartbeat may have come since
                        requeued += self._recover(change)
            except NotFound:
                continue
        return requeued

    def _recover(self, change: JobChange) -> bool:
        change.job.lost_attempts += 1
        if change.job.lost_attempts < self._backend.settings.max_attempts:
            change.requeue()
            return True
        message = (
            f"The worker stopped while running this job, on each of {change.job.lost_attempts} attempts. "
            "The server's log may say why; running out of memory is a common cause."
        )
        change.record([Finding(kind="service", message=message)])
        change.end("error")
        return False
