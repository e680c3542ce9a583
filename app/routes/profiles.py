"""A job's profiles, and their exports, which are made when someone asks."""

from collections.abc import Callable
from contextlib import suppress

from fastapi import APIRouter, Response

from app.routes.parameters import Index, JobId
from app.routes.typed_artifacts import read_artifact
from app.service import CurrentService
from npubolt.formats import msprof
from npubolt.formats.chrome_trace import chrome_trace
from npubolt.models.profile import TUNINGS_ARTIFACT, Profile, Timeline, Tunings, profile_artifact, timeline_artifact
from store.errors import NotFound

router = APIRouter(prefix="/jobs/{job_id}", tags=["profiles"])

_JSON, _ZIP = "application/json", "application/zip"


@router.get("/profiles/{profile}")
def read_profile(job_id: JobId, profile: Index, service: CurrentService) -> Profile:
    """Where the time of a launch would go. The launch's `profile` gives the number."""
    found = read_artifact(service, job_id, profile_artifact(profile), Profile, "profile")
    with suppress(NotFound):  # a damaged table takes nothing else from the profile
        tunings = list_tunings(job_id, service).tunings
        if trials := [trial for tuning in tunings for trial in tuning.trials if trial.profile == profile]:
            found.config = max(trials, key=lambda trial: trial.chosen).config
    return found


@router.get("/profiles/{profile}/timeline")
def read_timeline(job_id: JobId, profile: Index, service: CurrentService) -> Timeline:
    """What each pipe does when, for a sample of the launch's programs."""
    return read_artifact(service, job_id, timeline_artifact(profile), Timeline, "profile")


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
    return read_artifact(service, job_id, TUNINGS_ARTIFACT, Tunings, "profile")


def _attachment(name: str, media_type: str, export: Callable[[], bytes]) -> Response:
    try:
        content = export()
    except (ArithmeticError, LookupError, ValueError):
        raise NotFound(f"There is no {name}: the job wrote over its profile.") from None
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "X-Content-Type-Options": "nosniff"}
    return Response(content, headers=headers, media_type=media_type)
