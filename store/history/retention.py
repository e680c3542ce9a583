"""Deletes the oldest jobs, by the operator's limits of age and size. Pinned and unfinished jobs always stay."""

import logging
from collections.abc import Callable

from sqlalchemy import select

from store import logs
from store.backend import Backend
from store.errors import NotFound
from store.tables import JobRow

log = logging.getLogger(__name__)

# If pinned jobs alone are past the size limit, people must still get to see their new results.
_SPARED_SECONDS = 3600
_BATCH = 200


class Retention:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def enforce(self, interrupted: Callable[[], bool] = lambda: False) -> int:
        """Returns how many jobs it deleted."""
        settings, blobs = self._backend.settings, self._backend.blobs
        deleted = 0
        while (
            settings.retention_days
            and not interrupted()
            and (job_ids := self._oldest(settings.retention_days * 86_400))
        ):
            deleted += sum(self._delete(job_id) is not None for job_id in job_ids)
        if settings.retention_bytes and blobs.stored_bytes() > settings.retention_bytes:
            blobs.free_abandoned()  # no job should go to make room that nothing uses
        while (
            settings.retention_bytes
            and not interrupted()
            and (excess := blobs.stored_bytes() - settings.retention_bytes) > 0
        ):
            if not (job_ids := self._oldest(_SPARED_SECONDS)):
                log.warning("Pinned and recent jobs alone are %d bytes past NPUBOLT_RETENTION_BYTES", excess)
                break
            for job_id in job_ids:
                if blobs.backup.is_running():
                    return deleted  # nothing would be freed, so every job would go
                if (freed := self._delete(job_id)) is None:
                    return deleted  # another process is at work, so `excess` no longer holds
                deleted += 1
                if (excess := excess - freed) <= 0:
                    break
        return deleted

    def _oldest(self, age: float) -> list[str]:
        database = self._backend.database
        old = select(JobRow.id).where(JobRow.finished_at < database.now - age, ~JobRow.pinned)
        with database.read() as session:
            return list(session.scalars(old.order_by(JobRow.finished_at).limit(_BATCH)))

    def _delete(self, job_id: str) -> int | None:
        """The bytes that it freed, or None if the job has been pinned or deleted since."""
        self._backend.spare_room.release()
        try:
            with self._backend.change(job_id) as change:
                if change.job.pinned:
                    return None
                change.delete()
        except NotFound:
            return None
        with logs.about(job_id=job_id):
            log.info("Job %s: deleted by the retention limits", job_id)
        return change.freed_bytes
