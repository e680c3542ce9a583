"""Who may use the API."""

import secrets
from typing import Annotated

from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.service import CurrentService

_bearer = HTTPBearer(auto_error=False, description="`npubolt-server token` prints it.")


async def require_token(
    service: CurrentService, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> None:
    if given and secrets.compare_digest(given.credentials.encode("latin-1"), service.token.encode()):
        return
    cause = "The token is wrong." if given else "This needs a token."
    advice = (
        "`npubolt-server token` prints it on the server. "
        "Send it as `Authorization: Bearer TOKEN`, or set NPUBOLT_TOKEN for the client."
    )
    raise HTTPException(401, f"{cause} {advice}", {"WWW-Authenticate": "Bearer"})
