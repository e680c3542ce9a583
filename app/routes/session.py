"""Signing a browser in and out."""

from fastapi import APIRouter, Request, Response

from app.access import CurrentCaller, cookie_name, csrf_token
from app.service import CurrentService
from npubolt.result import Model
from store.sessions import SESSION_SECONDS

router = APIRouter(prefix="/session", tags=["session"])


class Session(Model):
    person: str
    csrf_token: str | None
    """With the cookie, every request but GET must carry this as `X-CSRF-Token`."""


@router.post("")
def sign_in(request: Request, response: Response, service: CurrentService, caller: CurrentCaller) -> Session:
    """Trades the bearer token for a cookie that scripts cannot read."""
    secret = service.store.sessions.open(caller.credential)
    secure = request.url.scheme == "https"
    response.set_cookie(cookie_name(request), secret, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict")
    return Session(person=caller.person, csrf_token=csrf_token(secret))


@router.get("")
def read_session(request: Request, response: Response, caller: CurrentCaller) -> Session:
    """Who is calling."""
    response.headers["Cache-Control"] = "no-store"
    secret = request.cookies.get(cookie_name(request))
    return Session(person=caller.person, csrf_token=csrf_token(secret) if secret else None)


@router.delete("", status_code=204)
def sign_out(request: Request, response: Response, service: CurrentService) -> None:
    """Ends the cookie's session."""
    service.store.sessions.close(request.cookies.get(cookie_name(request), ""))
    response.delete_cookie(cookie_name(request))
