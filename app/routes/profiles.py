"""A job's profiles, and their exports, which are made when someone asks."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import APIRouter, Response
from pydantic import BaseModel, ValidationError

from app.routes.parameters import Index, JobId
from app.service import CurrentService, Service
from npubolt import msprof
from npubolt.chrome_trace import chrome_trace
from npubolt.profile import TUNINGS_ARTIFACT, Profile, Timeline, Tunings, profile_artifact, timeline_artifact
from store.errors import NotFound

router = APIRouter(prefix="/jobs/{job_id}", tags=["profiles"])

_JSON, _ZIP = "application/json", "application/zip"
_LARGEST_BYTES = 16_000_000
_Model = TypeVar("_Model", bound=BaseModel)


@router.get("/profiles/{profile}")
def read_profile(job_id: JobId, profile: Index, service: CurrentService) -> Profile:
    """Where the time of a launch would go. The launch's `profile` gives the number."""
    return _read(service, job_id, profile_artifact(profile), Profile)


@router.get("/profiles/{profile}/timeline")
def read_timeline(job_id: JobId, profile: Index, service: CurrentService) -> Timeline:
    """What each pipe does when, for a sample of the launch's programs."""
    return _read(service, job_id, timeline_artifact(profile), Timeline)


@router.get("/profiles/{profile}/trace", response_class=Response, responses={200: {"content": {_JSON: {}}}})
def download_trace(job_id: JobId, profile: Index, service: CurrentService) -> Response:
    """The timeline as a Chrome trace, which Perfetto opens."""
    parts = read_profile(job_id, profile, service), read_timeline(job_id, profile, service)
    return _attachment("trace.json", _JSON, lambda: chrome_trace(*parts))


@router.get("/profiles/{profile}/msprof", response_class=Response, responses={200: {"content": {_ZIP: {}}}})
def download_msprof(job_id: JobId, profile: Index, service: CurrentService) -> Response:
    """A zip file of the CSV files of `msprof op`."""
    found = read_profile(job_id, profile, service)
    return _attachment("msprof.zip", _ZIP, lambda: msprof.archive(found))


@router.get("/tunings")
def list_tunings(job_id: JobId, service: CurrentService) -> Tunings:
    """The configurations that triton.autotune tried, with their times and UB use."""
    if not service.store.results.artifacts(job_id, TUNINGS_ARTIFACT):
        return Tunings(tunings=[])
    return _read(service, job_id, TUNINGS_ARTIFACT, Tunings)


def _read(service: Service, job_id: str, name: str, model: type[_Model]) -> _Model:
    """The job's sandbox wrote it, so it may be anything."""
    artifact, chunks = service.store.results.open_artifact(job_id, name)
    if artifact.size > _LARGEST_BYTES:
        raise NotFound(f"The artifact {name} of job {job_id} is too large to be a profile.")
    try:
        return model.model_validate_json(b"".join(chunks))
    except ValidationError:
        raise NotFound(f"The artifact {name} of job {job_id} is no profile: the job wrote over it.") from None


def _attachment(name: str, media_type: str, export: Callable[[], bytes]) -> Response:
    try:
        content = export()
    except (ArithmeticError, LookupError, ValueError):
        raise NotFound(f"There is no {name}: the job wrote over its profile.") from None
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "X-Content-Type-Options": "nosniff"}
    return Response(content, headers=headers, media_type=media_type)
