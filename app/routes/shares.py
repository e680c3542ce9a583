"""Links that show one job to people outside its project."""

from fastapi import APIRouter

from app.access import CurrentCaller
from app.routes.parameters import JobId
from app.service import CurrentService, JobsUrl
from npubolt.models.accounts import IssuedShare, NewShare, Share

router = APIRouter(prefix="/jobs/{job_id}/shares", tags=["shares"])


@router.post("", status_code=201)
def share_job(
    job_id: JobId, service: CurrentService, caller: CurrentCaller, jobs_url: JobsUrl, wanted: NewShare | None = None
) -> IssuedShare:
    """A link with which anyone can read this job: its files, settings and results."""
    share, secret = service.store.shares.issue(job_id, caller.person, wanted.days if wanted else None)
    return IssuedShare(**dict(share), url=f"{jobs_url}{job_id}?share={secret}")


@router.get("")
def list_shares(job_id: JobId, service: CurrentService, _caller: CurrentCaller) -> list[Share]:
    """The job's links, without their secrets."""
    return service.store.shares.of(job_id)


@router.delete("/{share_id}", status_code=204)
def revoke_share(job_id: JobId, share_id: str, service: CurrentService) -> None:
    """Makes a link stop working."""
    service.store.shares.revoke(job_id, share_id)
