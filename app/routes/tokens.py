"""Named tokens."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query

from app.access import CurrentCaller, require_role
from app.service import CurrentService
from npubolt.models.accounts import IssuedToken, NewToken, Token
from store.access.tokens import Caller


async def _unlimited(caller: CurrentCaller) -> None:
    """Else a limited token could make itself a better one."""
    if not caller.manages_tokens:
        raise HTTPException(403, "A token that is limited to a project or a role cannot manage tokens.")


router = APIRouter(prefix="/tokens", tags=["tokens"], dependencies=[Depends(_unlimited)])


@router.get("")
def list_tokens(
    service: CurrentService,
    caller: CurrentCaller,
    user: Annotated[str | None, Query(description="By default the caller. For the server's admins.")] = None,
) -> list[Token]:
    """A user's tokens, without their secrets."""
    return service.store.tokens.of(_owner(caller, user))


@router.post("", status_code=201)
def issue_token(token: NewToken, service: CurrentService, caller: CurrentCaller) -> IssuedToken:
    """A new token. It expires no later than the one that made it."""
    if token.project:
        require_role(caller, "viewer", token.project)
    return service.store.tokens.issue(_owner(caller, token.user), token, not_after=caller.expires_at)


@router.delete("/{token_id}", status_code=204)
def revoke_token(token_id: str, service: CurrentService, caller: CurrentCaller) -> None:
    """Ends one of the caller's tokens, with its browser sessions and share links. The server's admins may end any."""
    service.store.tokens.revoke(token_id, None if caller.is_admin else caller.person)


def _owner(caller: Caller, user: str | None) -> str:
    if user and user != caller.person and not caller.is_admin:
        raise HTTPException(403, "Only the server's admins may manage another user's tokens.")
    return user or caller.person
