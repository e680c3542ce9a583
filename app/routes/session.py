"""Signing a browser in and out."""

from fastapi import APIRouter, Request, Response

from app.access import CurrentCaller, cookie_name, csrf_token
from app.routes.people import list_projects
from app.service import CurrentService, Service
from npubolt.models.accounts import Session
from store.access.sessions import SESSION_SECONDS
from store.access.tokens import Caller

router = APIRouter(prefix="/session", tags=["session"])


@router.post("")
def sign_in(request: Request, response: Response, service: CurrentService, caller: CurrentCaller) -> Session:
    """Trades the bearer token for a cookie that scripts cannot read. It has the token's rights, and ends with it."""
    secret = service.store.sessions.open(caller.credential)
    secure = request.url.scheme == "https"
    response.set_cookie(
        cookie_name(request),
        secret,
        SESSION_SECONDS,
        path=_cookie_path(request),
        secure=secure,
        httponly=True,
        samesite="strict",
    )
    return _session(service, caller, secret)


@router.get("")
def read_session(request: Request, service: CurrentService, caller: CurrentCaller) -> Session:
    """Who is calling, and what they may do."""
    return _session(service, caller, request.cookies.get(cookie_name(request)))


@router.delete("", status_code=204)
def sign_out(request: Request, response: Response, service: CurrentService) -> None:
    """Ends the cookie's session."""
    service.store.sessions.close(request.cookies.get(cookie_name(request), ""))
    response.delete_cookie(cookie_name(request), _cookie_path(request))


def _cookie_path(request: Request) -> str:
    """The host's other sites must not be sent it."""
    return f"{request.scope['root_path']}/"


def _session(service: Service, caller: Caller, secret: str | None) -> Session:
    return Session(
        person=caller.person,
        is_admin=caller.is_admin,
        manages_tokens=caller.manages_tokens,
        projects=list_projects(service, caller),
        default_project=caller.default_project,
        csrf_token=csrf_token(secret) if secret else None,
    )
