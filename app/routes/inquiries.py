"""Accuracy reports and bisections, and the linked jobs that make them and recordings for a job that has ended."""

import shlex

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from app.access import CurrentAccess, CurrentCaller
from app.problems import Invalid
from app.routes.jobs import IdempotencyKey, Wait, answer_submission
from app.routes.parameters import Index, JobId
from app.routes.typed_artifacts import read_artifact
from app.service import CurrentService, JobsUrl, Service
from app.submission.routing import capabilities_for
from app.submission.settings import check_inquiry
from npubolt.models.accuracy import Accuracy, Bisection, accuracy_artifact, bisection_artifact
from npubolt.models.request import Inquiry, JobSettings
from npubolt.models.result import UNFINISHED, Job
from store.errors import Conflict
from store.work.workers import Announcement

router = APIRouter(prefix="/jobs/{job_id}", tags=["accuracy"])


@router.post(
    "/inquiries",
    response_description="The linked job, which has ended.",
    responses={202: {"model": Job, "description": "The linked job, which is queued or running."}},
)
async def start_inquiry(
    job_id: JobId,
    inquiry: Inquiry,
    request: Request,
    response: Response,
    service: CurrentService,
    access: CurrentAccess,
    caller: CurrentCaller,
    jobs_url: JobsUrl,
    wait: Wait = 0,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Runs a job that has ended again, on its own compilations, as a linked job that answers these questions."""
    await run_in_threadpool(service.store.require_room)
    workers = await service.workers()
    linked = await run_in_threadpool(_queue, service, job_id, inquiry, workers, caller.person, idempotency_key)
    return await answer_submission(linked, request, response, service, access, jobs_url, wait)


def _queue(
    service: Service, job_id: str, inquiry: Inquiry, workers: list[Announcement], person: str, key: str | None
) -> str:
    parent = service.store.jobs.get(job_id)
    settings = _linked_settings(parent, inquiry)
    capabilities_for(settings, workers)
    return service.submit(settings, {}, person, key, parent=job_id)


def _linked_settings(parent: Job, inquiry: Inquiry) -> JobSettings:
    if not inquiry.inquires:
        raise Invalid("accuracy", "The inquiry asks nothing. Set `accuracy`, `bisect` or `record`.")
    if parent.status in UNFINISHED:
        raise Conflict(f"Job {parent.id} is still {parent.status}. Ask once it has ended.")
    # A job with `passes` launches its kernel only to answer an inquiry.
    if not parent.settings.passes:
        count = len(parent.launches)
        if not count:
            raise Invalid("job_id", f"Job {parent.id} ran no launch, so there is nothing to examine.")
        if (number := max(inquiry.named_launches, default=0)) >= count:
            field = "only_launch" if number == inquiry.only_launch else "record.launch"
            raise Invalid(field, f"Job {parent.id} has no launch {number}: it has {count:,}, numbered from 0.")
    if parent.shards:
        raise Invalid("job_id", _about_shards(parent, inquiry))
    name = parent.name.removesuffix(_suffix(parent.settings)) if parent.parent else parent.name
    # Without labels, since those choose baselines and draw trends, and this is no new run of the commit.
    changes: dict[str, object] = dict(inquiry) | {"name": name + _suffix(inquiry), "labels": {}, "shards": None}
    if "tolerances" not in inquiry.model_fields_set and inquiry.compares:
        del changes["tolerances"]
    if parent.settings.passes:
        changes["executor"] = "reference"
    elif parent.settings.traits.needs_device and not inquiry.compares:  # a device shows no instructions to record
        changes["executor"] = "simulator"
    settings = parent.settings.model_copy(update=changes)
    check_inquiry(settings)
    return settings


def _about_shards(parent: Job, inquiry: Inquiry) -> str:
    """A launch's number depends on which shard ended first, so another run would give it to another launch."""
    test = next((parent.launches[number].test for number in inquiry.named_launches), None)
    test = test or next((each.name for each in parent.tests if each.outcome == "failed"), None) or "FILE::TEST"
    return (
        f"Job {parent.id} ran in shards, so its launches cannot be repeated in their order. Run the test that you "
        f"want to examine without --shards, and ask about that job: npubolt run {shlex.quote(test)}"
    )


def _suffix(inquiry: Inquiry) -> str:
    asked = {"accuracy": inquiry.accuracy, "bisection": inquiry.bisect, "recording": inquiry.record}
    return f" ({', '.join(name for name, wanted in asked.items() if wanted)})"


@router.get("/launches/{launch}/accuracy", response_model=Accuracy)
def read_accuracy(job_id: JobId, launch: Index, service: CurrentService) -> Response:
    """How far a launch's outputs are from float64. Numbers that are not finite are strings, such as "NaN"."""
    return _json(read_artifact(service, job_id, accuracy_artifact(launch), Accuracy, "accuracy report"))


@router.get("/launches/{launch}/bisection", response_model=Bisection)
def read_bisection(job_id: JobId, launch: Index, service: CurrentService) -> Response:
    """The first pass after which a launch's result departs. Numbers that are not finite are strings."""
    return _json(read_artifact(service, job_id, bisection_artifact(launch), Bisection, "bisection"))


def _json(answer: BaseModel) -> Response:
    """Only the model's own JSON spells NaN and infinity as strings."""
    return Response(answer.model_dump_json(), media_type="application/json")
