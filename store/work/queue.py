"""How jobs get to workers, and come back from those that died."""

import logging
from collections.abc import Iterator

from sqlalchemy import ColumnElement, exists, select, update
from sqlalchemy.orm import aliased

from npubolt.models.events import StatusChange
from npubolt.models.result import Finding
from store import logs, routing
from store.backend import Backend, JobChange
from store.errors import NotFound
from store.shards import life
from store.shards.plan import Shard
from store.tables import JobRow, ShardRow
from store.work.attempt import Attempt
from store.work.workers import Announcement, Workers, may_resume, refusal

log = logging.getLogger(__name__)


class Queue:
    def __init__(self, backend: Backend, workers: Workers) -> None:
        self._backend = backend
        self._database = backend.database
        self._workers = workers

    def claim(self, worker: Announcement | None = None) -> Attempt | None:
        """Takes the job whose turn it is, among those that the worker can run. With no worker, among all."""
        routes = [route for route in self._routes() if not worker or routing.serves(worker.offers, route)]
        if not routes:
            return None
        now = self._database.now
        runnable = select(JobRow.number).filter_by(status="queued").where(JobRow.route.in_(routes))
        if worker:
            # Of two jobs that lost a worker together, one may be the cause. Apart, only that one uses up its attempts.
            other = aliased(JobRow)
            suspect = exists().where(other.status == "running", other.worker == worker.name, other.lost_attempts > 0)
            runnable = runnable.where((JobRow.lost_attempts == 0) | ~suspect)
        first = runnable.order_by(JobRow.turn, JobRow.number).limit(1).with_for_update(skip_locked=True)
        take = (
            update(JobRow)
            .where(JobRow.number == first.scalar_subquery())
            .filter_by(status="queued")
            .values(
                status="running",
                attempt=JobRow.attempt + 1,
                worker=worker and worker.name,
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
            shard = Shard.model_validate(session.get_one(ShardRow, job.id).plan) if job.whole else None
        self._backend.doorbell.ring(job.id)
        return Attempt(self._backend, job, shard)

    def sweep(self) -> int:
        """Takes jobs back from workers that went silent, and returns how many it queued again."""
        requeued = 0
        for change in self._each(JobRow.status == "running", JobRow.lease_expires_at < self._database.now):
            change.job.lost_attempts += 1
            if change.job.lost_attempts < self._backend.settings.max_attempts:
                log.warning("Job %s: lost its worker %s, and is queued again", change.job.id, change.job.worker)
                life.requeue(change)
                requeued += 1
            else:
                what = "a shard of this job" if change.whole else "this job"
                self._give_up(
                    change,
                    f"The worker stopped while running {what}, on each of {change.job.lost_attempts} attempts. "
                    "The server's log may say why; running out of memory is a common cause.",
                )
        return requeued

    def end_stranded(self, watched_seconds: float) -> None:
        """Ends the jobs that no worker will take. Time in which the service was down does not count against them."""
        routes = self._routes()
        ready = self._workers.lately_ready() if routes else []
        patience = self._backend.settings.worker_wait_seconds
        for route in routes:
            if any(routing.serves(offers, route) for offers in ready):
                continue
            stranded = [JobRow.status == "queued", JobRow.route == route]
            able = [worker for worker in self._workers.known() if routing.serves(worker.offers, route)]
            message = refusal(able)
            if not message or may_resume(able):  # one may yet come, or go on
                if watched_seconds < patience:
                    continue
                stranded.append(JobRow.created_at < self._database.now - patience)
                advice = message or "Ask the server's operator to start one, and submit the job again."
                message = f"No worker with {routing.describe(route)} has been ready for {patience:g} seconds. {advice}"
            for change in self._each(*stranded):
                self._give_up(change, message)

    def _routes(self) -> list[str]:
        with self._database.read() as session:
            return list(session.scalars(select(JobRow.route).filter_by(status="queued").distinct()))

    def _each(self, *conditions: ColumnElement[bool]) -> Iterator[JobChange]:
        wanted = select(JobRow.id).where(*conditions)
        with self._database.read() as session:
            job_ids = session.scalars(wanted).all()
        for job_id in job_ids:
            try:
                with logs.about(job_id=job_id), self._backend.change(job_id) as change:
                    if change.session.scalar(wanted.filter_by(id=job_id)):  # a worker may have come since
                        yield change
            except NotFound:
                continue

    def _give_up(self, change: JobChange, message: str) -> None:
        log.error("Job %s: %s", change.job.id, message)
        change.record([Finding(kind="service", message=message)])
        life.end(change, "error", self._backend.blobs)
