"""Who is calling: a program with a token, or a browser with the cookie that it got for one."""

import hmac
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.concurrency import run_in_threadpool

from app.service import CurrentService, Service
from store.sessions import digest

CSRF_HEADER = "X-CSRF-Token"
_bearer = HTTPBearer(auto_error=False, description="`npubolt-server token` prints it.")


@dataclass(frozen=True)
class Caller:
    person: str
    credential: str
    """Names the token. A session holds this, and so ends when its token does."""


def cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host, where two servers would sign each other out."""
    return f"npubolt_session_{request.url.port}" if request.url.port else "npubolt_session"


def csrf_token(session_secret: str) -> str:
    return hmac.new(session_secret.encode(), b"csrf", "sha256").hexdigest()


async def identify(
    request: Request, service: CurrentService, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller:
    if given:
        if caller := _owner(service, _credential(given.credentials.encode("latin-1"))):
            return caller
    elif secret := request.cookies.get(cookie_name(request)):
        credential = await run_in_threadpool(service.store.sessions.credential, secret)
        if credential and (caller := _owner(service, credential)):
            _check_csrf(request, secret)
            return caller
    cause = "The token is wrong." if given else "This needs a token."
    advice = (
        "`npubolt-server token` prints it on the server. "
        "Send it as `Authorization: Bearer TOKEN`, or set NPUBOLT_TOKEN for the client."
    )
    raise HTTPException(401, f"{cause} {advice}", {"WWW-Authenticate": "Bearer"})


def _credential(token: bytes) -> str:
    return digest(token.hex())


def _owner(service: Service, credential: str) -> Caller | None:
    is_admin = hmac.compare_digest(credential, _credential(service.token.encode()))
    return Caller("admin", credential) if is_admin else None


def _check_csrf(request: Request, secret: str) -> None:
    """SameSite alone would let in pages from another port or subdomain."""
    sent = request.headers.get(CSRF_HEADER, "").encode("latin-1")
    if request.method not in ("GET", "HEAD") and not hmac.compare_digest(sent, csrf_token(secret).encode()):
        raise HTTPException(403, f"The header {CSRF_HEADER} is missing or wrong. Reload the page, and try again.")


CurrentCaller = Annotated[Caller, Depends(identify)]
