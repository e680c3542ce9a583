"""Who is calling, and which jobs they may reach.

`guard` stands before every route that is not public. It finds the jobs that a request names by the names of their
parameters, so a route gets its check by calling them `job_id` (in the path) and `against` (in the query).
"""

import hmac
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import APIKeyQuery, HTTPAuthorizationCredentials, HTTPBearer

from app.problems import Invalid
from app.service import CurrentService, Service
from npubolt.models.accounts import ADMIN, Role
from npubolt.models.result import Job
from store.access.people import no_such_project
from store.access.sessions import digest
from store.access.tokens import Caller
from store.backend import no_such_job

CSRF_HEADER = "X-CSRF-Token"
_READING = ("GET", "HEAD")
_bearer = HTTPBearer(auto_error=False, description="A user's token, or the one that `npubolt-server token` prints.")
_share = APIKeyQuery(name="share", auto_error=False, description="From a share link. It only reads that job.")


def cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host, where two servers would sign each other out."""
    return f"npubolt_session_{request.url.port}" if request.url.port else "npubolt_session"


def csrf_token(session_secret: str) -> str:
    return hmac.new(session_secret.encode(), b"csrf", "sha256").hexdigest()


class Access:
    """A request's credentials. One that lasts, such as a stream, checks them again as it goes."""

    def __init__(self, request: Request, service: Service, token: str | None, share: str | None) -> None:
        self._request = request
        self._service = service
        self._token = token
        self._share = share
        self.caller: Caller | None = None
        """None for someone who came by a share link."""

    def check(self) -> None:
        request = self._request
        own = request.path_params.get("job_id")
        others = [job_id for job_id in request.query_params.getlist("against") if job_id]
        if self._share and own and request.method in _READING:
            link = self._service.store.shares.find(self._share, self._service.credential)
            if not link or any(job_id != link.job_id for job_id in (own, *others)):
                raise HTTPException(404, "The share link has expired or been revoked, or is for another job.")
            return
        self.caller = self._identify()
        if own:
            self._require_job(self.caller, own, "viewer" if request.method in _READING else "member")
        for job_id in others:
            self._require_job(self.caller, job_id, "viewer")

    def visible(self, job: Job) -> Job:
        """A guest does not see the values of `env`, which is where people put secrets."""
        if self.caller:
            return job
        settings = job.settings.model_copy(update={"env": dict.fromkeys(job.settings.env, "(hidden)")})
        return job.model_copy(update={"settings": settings})

    def _require_job(self, caller: Caller, job_id: str, needed: Role) -> None:
        project = self._service.store.jobs.ownership(job_id).project
        if caller.role_in(project) is None:
            raise no_such_job(job_id)
        require_role(caller, needed, project)

    def _identify(self) -> Caller:
        if self._token:
            if caller := self._holder(digest(self._token)):
                return caller
        elif secret := self._request.cookies.get(cookie_name(self._request)):
            credential = self._service.store.sessions.credential(secret)
            if credential and (caller := self._holder(credential)):
                _check_csrf(self._request, secret)
                return caller
        raise _unauthorised("The token is wrong, expired or revoked." if self._token else "This needs a token.")

    def _holder(self, credential: str) -> Caller | None:
        if self._service.credential and hmac.compare_digest(credential, self._service.credential):
            return Caller(ADMIN, credential, everywhere="admin", manages_tokens=True)
        return self._service.store.tokens.caller(credential)


def guard(
    request: Request,
    service: CurrentService,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
    share: Annotated[str | None, Depends(_share)],
) -> Access:
    for name, value in (*request.path_params.items(), *request.query_params.multi_items()):
        if "\0" in value:  # PostgreSQL cannot even be asked for it
            raise Invalid(name, f"`{name}` has a NUL character in it.")
    access = Access(request, service, bearer.credentials if bearer else None, share)
    access.check()
    request.state.person = access.caller and access.caller.person
    return access


CurrentAccess = Annotated[Access, Depends(guard)]


async def _caller(access: CurrentAccess) -> Caller:
    if access.caller is None:
        raise _unauthorised("A share link does not open this, which needs a token.")
    return access.caller


CurrentCaller = Annotated[Caller, Depends(_caller)]


async def _admin(caller: CurrentCaller) -> None:
    if not caller.is_admin:
        raise HTTPException(403, "Only the server's admins may do this, with a token that is not limited.")


async def _observer(caller: CurrentCaller) -> None:
    if not caller.everywhere:
        raise HTTPException(403, "Only the server's admins may read this, with a token for all projects.")


ADMINS_ONLY = [Depends(_admin)]
OBSERVERS_ONLY = [Depends(_observer)]
"""An admin's token that can only read is enough."""


def require_role(caller: Caller, needed: Role, project: str) -> None:
    role = caller.role_in(project)
    if role is None:
        raise no_such_project(project)
    if not caller.may(needed, project):
        raise HTTPException(403, f"This needs the role {needed} in the project {project!r}, and you have {role}.")


def _unauthorised(cause: str) -> HTTPException:
    advice = (
        "Ask an admin for one; on the server, `npubolt-server token` prints its own. "
        "Send it as `Authorization: Bearer TOKEN`, or set NPUBOLT_TOKEN for the client."
    )
    return HTTPException(401, f"{cause} {advice}", {"WWW-Authenticate": "Bearer"})


def _check_csrf(request: Request, secret: str) -> None:
    """SameSite alone would let in pages from another port or subdomain."""
    sent = request.headers.get(CSRF_HEADER, "").encode("latin-1")
    if request.method not in _READING and not hmac.compare_digest(sent, csrf_token(secret).encode()):
        raise HTTPException(403, f"The header {CSRF_HEADER} is missing or wrong. Reload the page, and try again.")
