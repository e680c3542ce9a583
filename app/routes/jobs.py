"""Submit, list, read, follow, cancel and delete jobs."""

import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from starlette.concurrency import run_in_threadpool

from app.access import Access, CurrentAccess, CurrentCaller, require_role
from app.openapi import EVENT_STREAM, SUBMISSION_BODY
from app.routes.parameters import JobId
from app.service import CurrentService, JobsUrl, Service
from app.submission.body import Submission, read_submission
from app.submission.contents import check_entry, resolve_files
from app.submission.project import check_project
from app.submission.routing import capabilities_for
from app.submission.settings import check_settings, default_executor
from npubolt.models.events import EVENT_NAMES
from npubolt.models.result import UNFINISHED, Job, JobFilter, JobPage, JobUpdate
from store.access.tokens import Caller
from store.errors import NotFound, is_outage
from store.work.workers import Announcement

router = APIRouter(prefix="/jobs", tags=["jobs"])

Wait = Annotated[float, Query(ge=0, le=86_400, description="Answer when the job ends, or after this many seconds.")]
IdempotencyKey = Annotated[
    str | None,
    Header(pattern=r"^[ -~]{1,200}$", description="Makes it safe to send again: the same key gives the same job."),
]
_TRUSTED_SECONDS = 1.0
"""How long a request that waits goes on after its caller has lost access."""


@router.post(
    "",
    response_description="The job, which has ended.",
    responses={202: {"model": Job, "description": "The job, which is queued or running."}},
    openapi_extra={"requestBody": SUBMISSION_BODY},
)
async def submit_job(
    request: Request,
    response: Response,
    service: CurrentService,
    access: CurrentAccess,
    caller: CurrentCaller,
    jobs_url: JobsUrl,
    wait: Wait = 0,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Queues a job. It is stored before the answer, and survives a restart of the service."""
    await run_in_threadpool(service.store.require_room)
    async with read_submission(request, service.store.settings) as submission:
        job_id = await run_in_threadpool(_queue, service, submission, await service.workers(), caller, idempotency_key)
    return await answer_submission(job_id, request, response, service, access, jobs_url, wait)


async def answer_submission(
    job_id: str, request: Request, response: Response, service: Service, access: Access, jobs_url: str, wait: float
) -> Job:
    job = await read_job(job_id, service, access, jobs_url, wait)
    response.status_code = 202 if job.status in UNFINISHED else 200
    response.headers["Location"] = str(request.url_for("read_job", job_id=job_id))
    return job


def _queue(
    service: Service, submission: Submission, workers: list[Announcement], caller: Caller, key: str | None
) -> str:
    given = submission.settings
    given.project = check_project(given, caller, service.store.people)
    files = resolve_files(submission, service.store)
    given.executor = given.executor or default_executor(given, capabilities_for(given, workers))
    settings = check_settings(given, files, capabilities_for(given, workers))
    if settings.entry in files:
        check_entry(settings.entry, files[settings.entry], service.store)
    return service.submit(settings, files, caller.person, key)


@router.get("")
def list_jobs(
    wanted: Annotated[JobFilter, Query()], service: CurrentService, caller: CurrentCaller, jobs_url: JobsUrl
) -> JobPage:
    """The history of the caller's projects, newest first."""
    return service.store.jobs.page(wanted, jobs_url, None if caller.everywhere else caller.roles)


@router.get("/{job_id}")
async def read_job(
    job_id: JobId, service: CurrentService, access: CurrentAccess, jobs_url: JobsUrl, wait: Wait = 0
) -> Job:
    """A job, with its results so far."""
    started = time.monotonic()
    await service.wait_until_finished(job_id, wait)
    if time.monotonic() - started > _TRUSTED_SECONDS:
        await run_in_threadpool(access.check)
    return access.visible(await run_in_threadpool(service.store.jobs.get, job_id, jobs_url))


def _require_progress(job_id: JobId, service: CurrentService) -> None:
    if service.stalled and not service.store.jobs.is_finished(job_id):
        service.require_progress()


@router.get(
    "/{job_id}/events",
    response_class=EventSourceResponse,
    responses={200: EVENT_STREAM},
    dependencies=[Depends(_require_progress)],
)
async def follow_job(
    job_id: JobId,
    service: CurrentService,
    access: CurrentAccess,
    last_event_id: Annotated[int, Header(ge=0, lt=2**31)] = 0,
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events, from the job's first or from after `Last-Event-ID`. The stream ends with the job."""
    last_checked = time.monotonic()
    with service.watcher.subscribe(job_id) as subscription:
        while not service.watcher.closing:
            try:
                if time.monotonic() - last_checked > _TRUSTED_SECONDS:
                    await run_in_threadpool(access.check)
                    last_checked = time.monotonic()
                events, ended = await run_in_threadpool(service.store.jobs.events, job_id, last_event_id)
            except Exception as error:
                if isinstance(error, NotFound | HTTPException) or is_outage(error):
                    return  # the reader connects again, and is then told why
                raise
            for last_event_id, data in events:
                # In ASCII, because many readers also split lines at U+2028 and its like.
                text = data.model_dump_json(ensure_ascii=True)
                yield ServerSentEvent(id=str(last_event_id), event=EVENT_NAMES[type(data)], raw_data=text)
            if ended or (service.stalled and not events):
                return
            if not events:
                await subscription.news()


@router.patch("/{job_id}")
def update_job(job_id: JobId, update: JobUpdate, service: CurrentService, jobs_url: JobsUrl) -> Job:
    """Renames or pins a job."""
    service.store.jobs.update(job_id, update)
    return service.store.jobs.get(job_id, jobs_url)


@router.post("/{job_id}/cancel")
def cancel_job(job_id: JobId, service: CurrentService, jobs_url: JobsUrl) -> Job:
    """Stops a job and keeps its results so far. A job that has ended stays as it is."""
    service.store.jobs.cancel(job_id)
    return service.store.jobs.get(job_id, jobs_url)


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: JobId, service: CurrentService, caller: CurrentCaller) -> None:
    """Stops a job and removes it, with every file that no other job uses. For its owner and the project's admins."""
    project, person = service.store.jobs.ownership(job_id)
    if person != caller.person:
        require_role(caller, "admin", project)
    service.store.jobs.delete(job_id)
