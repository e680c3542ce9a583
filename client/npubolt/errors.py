"""What can go wrong, on the wire and as exceptions."""

from pydantic import Field

from npubolt.models.result import Model


class FieldProblem(Model):
    field: str
    """A path into the request, such as `launch.args.x.dtype`."""
    detail: str


class Problem(Model):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """What happened and what to try."""
    errors: list[FieldProblem] = Field(default_factory=list)
    missing: list[str] | None = None
    """The files that a submission named by hash, and that must be sent whole."""


class NpuboltError(Exception):
    """The base of the client's exceptions. Its text is fit to show to a user."""


class BadInput(NpuboltError):
    """The submission cannot be sent as it is."""


class TooLarge(BadInput):
    """The files are past one of the server's limits."""


class Unreachable(NpuboltError):
    """No server answered."""


class ApiError(NpuboltError):
    """The server refused the request."""

    def __init__(self, problem: Problem, retry_after: float | None = None) -> None:
        super().__init__(problem.detail)
        self.problem = problem
        self.status = problem.status
        self.retry_after = retry_after
        """In how many seconds the same request may succeed. None if it will not."""
