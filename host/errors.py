"""Exceptions that know which findings they stand for."""

from collections.abc import Callable
from typing import TypeVar

from npubolt.models.result import Finding

_ATTRIBUTE = "__npubolt_findings__"
_Findings = list[Finding] | Callable[[], list[Finding]]
_Error = TypeVar("_Error", bound=BaseException)


def explained(error: _Error, findings: _Findings) -> _Error:
    """Mark `error`, whose type scripts rely on, so that it is reported as `findings` if nothing catches it.

    Findings that are costly to make come as a function, which is called only then.
    """
    setattr(error, _ATTRIBUTE, findings)
    return error


def explanation(error: BaseException) -> list[Finding] | None:
    findings: _Findings | None = getattr(error, _ATTRIBUTE, None)
    return findings() if callable(findings) else findings


def unsupported(kind: type[_Error], message: str) -> _Error:
    return explained(kind(message), [Finding(kind="unsupported", message=message)])


class BadLaunchError(Exception):
    """A launch description that does not fit its kernel or its files."""
