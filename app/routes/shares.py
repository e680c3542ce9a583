"""Links that show one job to people outside its project."""

from fastapi import APIRouter

from app.access import CurrentCaller, require_role
from app.routes.parameters import JobId
from app.service import CurrentService, JobsUrl
from npubolt.models.accounts import IssuedShare, NewShare, Share
from store.access.people import no_such_project

router = APIRouter(tags=["shares"])


@router.post("/jobs/{job_id}/shares", status_code=201)
def share_job(
    job_id: JobId, service: CurrentService, caller: CurrentCaller, jobs_url: JobsUrl, wanted: NewShare | None = None
) -> IssuedShare:
    """A link with which anyone can read this job: its files, results and settings, but not the values of `env`."""
    share, secret = service.store.shares.issue(job_id, caller, wanted.days if wanted else None)
    return IssuedShare(**dict(share), url=f"{jobs_url}{job_id}?share={secret}")


@router.get("/jobs/{job_id}/shares")
def list_shares(job_id: JobId, service: CurrentService, _caller: CurrentCaller) -> list[Share]:
    """The job's links that still work, without their secrets."""
    return service.store.shares.of_job(job_id, service.credential)


@router.get("/projects/{project}/shares")
def list_project_shares(project: str, service: CurrentService, caller: CurrentCaller) -> list[Share]:
    """The links that still work, to any of the project's jobs."""
    require_role(caller, "viewer", project)
    if not service.store.people.has_project(project):
        raise no_such_project(project)
    return service.store.shares.of_project(project, service.credential)


@router.delete("/jobs/{job_id}/shares/{share_id}", status_code=204)
def revoke_share(job_id: JobId, share_id: str, service: CurrentService) -> None:
    """Makes a link stop working."""
    service.store.shares.revoke(job_id, share_id)
