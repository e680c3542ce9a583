"""What the routes work with."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool

from app.metrics import Metrics
from app.watcher import Watcher
from npubolt.models.request import JobSettings
from store import logs
from store.access.sessions import digest
from store.content.blobs import Blob, Content
from store.content.stored import Stored
from store.store import Store
from store.work.workers import Announcement

log = logging.getLogger(__name__)

API_PREFIX = "/api/v1"


@dataclass
class Service:
    store: Store
    token: str | None
    """The server's own, which stands for the user `admin`."""
    watcher: Watcher
    wake_worker: Callable[[], None]
    check_broker: Callable[[], object] | None = None
    first_announcement_seconds: float = 30
    stalled: bool = False
    """The store's disk is too full for jobs to run or to end."""
    metrics: Metrics = field(init=False)

    def __post_init__(self) -> None:
        self.metrics = Metrics(self.store)

    @property
    def credential(self) -> str | None:
        """The hash of the server's own token, as a header's bytes arrive."""
        return self.token and digest(self.token.encode().decode("latin-1"))

    async def workers(self) -> list[Announcement]:
        """At least one. When the service has just started, none has announced itself yet."""
        deadline = time.monotonic() + self.first_announcement_seconds
        while not (workers := await run_in_threadpool(self.store.workers.known)):
            if time.monotonic() > deadline or self.watcher.closing:
                detail = "No worker has started yet. Try again; if this lasts, the server's log says why."
                raise HTTPException(503, detail, {"Retry-After": "5"})
            await asyncio.sleep(0.05)
        return workers

    def submit(
        self,
        settings: JobSettings,
        files: Mapping[str, Content | Blob | Stored],
        person: str,
        key: str | None,
        parent: str | None = None,
    ) -> str:
        """Queues a job that has been checked, and wakes a worker for it."""
        job_id = self.store.jobs.submit(settings, files, person, key, parent)
        self.wake_worker()
        with logs.about(job_id=job_id, person=person, project=settings.project):
            log.info("Job %s: submitted%s", job_id, f", linked to {parent}" if parent else "")
        return job_id

    async def wait_until_finished(self, job_id: str, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with self.watcher.subscribe(job_id) as subscription:
            while (left := deadline - time.monotonic()) > 0 and not self.watcher.closing:
                if await run_in_threadpool(self.store.jobs.is_finished, job_id):
                    return
                self.require_progress()
                await subscription.news(left)

    def require_progress(self) -> None:
        if self.stalled:
            detail = "The server's disk is full. The job is kept, and goes on once its operator has made room."
            raise HTTPException(507, detail, {"Retry-After": "5"})


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _jobs_url(request: Request) -> str:
    return f"{str(request.base_url).rstrip('/')}/jobs/"


CurrentService = Annotated[Service, Depends(_service)]
JobsUrl = Annotated[str, Depends(_jobs_url)]
"""With a job's id after it, the address of that job's page, as the caller reaches it."""
