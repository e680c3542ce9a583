"""Exceptions that know which findings they stand for."""

from typing import TypeVar

from npubolt.result import Finding

_ATTRIBUTE = "__npubolt_findings__"
_Error = TypeVar("_Error", bound=BaseException)


def explained(error: _Error, findings: list[Finding]) -> _Error:
    """Mark `error`, whose type scripts rely on, so that it is reported as `findings` if nothing catches it."""
    setattr(error, _ATTRIBUTE, findings)
    return error


def explanation(error: BaseException) -> list[Finding] | None:
    findings: list[Finding] | None = getattr(error, _ATTRIBUTE, None)
    return findings


def unsupported(kind: type[_Error], message: str) -> _Error:
    return explained(kind(message), [Finding(kind="unsupported", message=message)])


class BadLaunchError(Exception):
    """A launch description that does not fit its kernel or its files."""
