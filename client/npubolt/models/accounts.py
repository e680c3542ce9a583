"""Users, projects, tokens and share links."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from npubolt.models.result import Model

Role = Literal["viewer", "member", "admin"]
ROLES: tuple[Role, ...] = ("viewer", "member", "admin")
"""Each may do all that those before it may."""
ADMIN = "admin"
"""The user whom the server's own token stands for."""

NAME_RULE = "A name has up to 64 letters, digits and _ . @ -, and starts with a letter, a digit or _"
_PRINTABLE_RULE = "A token's name has 1 to 100 characters, and no line break or other control character"


def _explained(rule: str) -> WrapValidator:
    """Pydantic would answer with the regular expression."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(rule) from None

    return WrapValidator(validate)


Name = Annotated[str, Field(pattern=r"^\w[\w.@-]*$", max_length=64, description=f"{NAME_RULE}."), _explained(NAME_RULE)]
_TokenName = Annotated[
    str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$"), _explained(_PRINTABLE_RULE)
]
Days = Annotated[float | None, Field(gt=0, le=36_500)]
SHARE_DAYS = 30


class _Request(Model):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class NewUser(_Request):
    name: Name
    is_admin: bool = False
    """Manages users and projects, and is an admin of every project."""


class UserUpdate(_Request):
    """What is left out stays as it is."""

    is_admin: bool | None = None
    disabled: bool | None = None
    """A disabled user's tokens open nothing. Their share links and unfinished jobs end, and their history stays."""


class User(Model):
    name: str
    is_admin: bool
    disabled: bool


class NewProject(_Request):
    name: Name


class Project(Model):
    name: str
    role: Role
    """The caller's."""


class Membership(_Request):
    role: Role


class NewMember(Membership):
    user: Name


class Member(Model):
    user: str
    role: Role


class NewToken(_Request):
    name: _TokenName
    """What it is for."""
    user: Name | None = None
    """By default the caller. Only the server's admins may name another."""
    project: Name | None = None
    """The only project that it opens. By default, all of the user's."""
    role: Role = "admin"
    """The most that it may do. It never does more than its user may."""
    days: Days = None
    """How long it lasts. By default, until revoked."""


class Token(Model):
    id: str
    name: str
    user: str
    project: str | None
    role: Role
    created_at: datetime
    expires_at: datetime | None
    used_at: datetime | None
    """When it was last used, to the minute."""


class IssuedToken(Token):
    secret: str
    """Shown only this once."""


class NewShare(_Request):
    days: Days = None
    """How long it lasts: 30 days by default, and never longer than the token that makes it."""


class Share(Model):
    id: str
    job_id: str
    job_name: str
    person: str
    """Who made it."""
    created_at: datetime
    expires_at: datetime | None


class IssuedShare(Share):
    url: str
    """Shown only this once. Anyone who has it can read the job."""


class Session(Model):
    person: str
    is_admin: bool
    """Whether the caller may manage users and projects."""
    manages_tokens: bool
    """False for a token that is limited to a project or a role."""
    projects: list[Project]
    default_project: str
    """Where a job goes that names none."""
    csrf_token: str | None
    """With the cookie, every request but GET must carry this as `X-CSRF-Token`."""
