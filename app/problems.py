"""Every error leaves as an RFC 9457 problem document."""

import logging
import math
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from npubolt.errors import FieldProblem, Problem, TooLarge
from npubolt.wording import field_problems, summarise
from store.errors import Conflict, FilesMissing, NotFound, OverLimit, is_disk_full, is_outage

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"


class Invalid(Exception):
    """A field of a submission is wrong."""

    def __init__(self, field: str, detail: str) -> None:
        super().__init__(detail)
        self.problem = FieldProblem(field=field, detail=detail)


def install(app: FastAPI) -> None:
    refusals = (Invalid, RequestValidationError, TooLarge, NotFound, Conflict, OverLimit, HTTPException)
    for kind in (*refusals, ClientDisconnect, OSError, SQLAlchemyError, Exception):
        app.add_exception_handler(kind, _explain)


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case Invalid():
            return _response(422, error.problem.detail, [error.problem])
        case RequestValidationError():
            problems = field_problems(error.errors())
            return _response(422, summarise(problems), problems)
        case TooLarge():
            return _response(413, str(error))
        case NotFound():
            return _response(404, str(error))
        case FilesMissing():
            return _response(409, str(error), missing=error.names)
        case Conflict():
            return _response(409, str(error))
        case OverLimit():
            return _response(429, str(error), headers={"Retry-After": str(math.ceil(error.retry_seconds))})
        case HTTPException(status_code=404 | 405) if error.detail == HTTPStatus(error.status_code).phrase:
            detail = f"There is no route {request.method} {request.url.path}. GET /api/v1/openapi.json lists them."
            return _response(error.status_code, detail, headers=error.headers)
        case HTTPException():
            return _response(error.status_code, error.detail, headers=error.headers)
        case ClientDisconnect():
            return _response(400, "The connection closed before the request was complete.")
        case _ if is_disk_full(error):
            log.error("The disk is full: %s", error.__cause__ or error)
            advice = (
                "Only its operator can make room"
                if request.method == "DELETE"
                else "Delete old jobs, or tell its operator"
            )
            return _response(507, f"The server's disk is full. {advice}.")
        case _ if is_outage(error):
            log.error("The store is out of reach: %s", error.__cause__ or error)
            detail = "The server cannot reach its database or its artifacts. Try again in a moment."
            return _response(503, detail, headers={"Retry-After": "1"})
        case OSError() | SQLAlchemyError():  # any other is raised again after this, and logged by the web server
            log.error("The request failed", exc_info=error)
    return _response(500, "The server failed. Its log has the cause.")


def _response(
    status: int,
    detail: str,
    errors: Sequence[FieldProblem] = (),
    headers: Mapping[str, str] | None = None,
    missing: list[str] | None = None,
) -> Response:
    problem = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail, errors=list(errors), missing=missing
    )
    return Response(problem.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)
