"""Reads a submission from JSON or from a multipart form."""

import io
import re
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import islice
from typing import Any, BinaryIO, NamedTuple, TypeVar

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.formparsers import MultiPartException

from app.problems import Invalid
from app.submission.form import STORED_LINE_BYTES, FormParser, read_form, read_stored
from app.submission.settings import SETTINGS_BYTES
from npubolt.errors import TooLarge
from npubolt.files import Allowance, format_size
from npubolt.models.capabilities import Limits
from npubolt.models.request import JobRequest, JobSettings
from npubolt.wording import decode_text, load_json

# JSON spends up to six bytes on one of source. Unlike a form it is parsed in memory, so it gets no room for tensors.
_JSON_EXPANSION = 6
_BYTES_PER_NAME = 2_000 + STORED_LINE_BYTES
_VALUES_PER_FILE = 5
_JSON_VALUE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[,[{]')

SettingsT = TypeVar("SettingsT", bound=JobSettings)


class Submission(NamedTuple):
    settings: JobSettings
    files: list[tuple[str, BinaryIO]]
    """By the names that the user gave, which are not yet checked."""
    stored: Sequence[tuple[str, str]] = ()
    """The names and hashes of more files."""


@asynccontextmanager
async def read_submission(request: Request, limits: Limits) -> AsyncIterator[Submission]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        advice = "Send large tensors as multipart/form-data."
        chunks = _bounded(request, limits.source_bytes * _JSON_EXPANSION + SETTINGS_BYTES, limits, advice)
        yield await run_in_threadpool(_from_json, b"".join([chunk async for chunk in chunks]), limits)
        return
    most = limits.source_bytes + limits.tensor_bytes + SETTINGS_BYTES + limits.source_files * _BYTES_PER_NAME
    try:
        form = await FormParser(request.headers, _bounded(request, most, limits), limits).parse()
    except MultiPartException as error:
        raise HTTPException(400, f"The multipart form cannot be read: {error.message}") from None
    try:
        yield await run_in_threadpool(_from_form, form, limits)
    finally:
        await form.close()


async def _bounded(request: Request, most: int, limits: Limits, advice: str = "") -> AsyncGenerator[bytes, None]:
    refusal = TooLarge(
        f"The request is too large: a job may have {format_size(limits.source_bytes)} of source "
        f"and {format_size(limits.tensor_bytes)} of tensors. {advice}".strip()
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    received = 0
    async for chunk in request.stream():
        received += len(chunk)
        if received > most:
            raise refusal
        yield chunk


def _from_json(body: bytes, limits: Limits) -> Submission:
    complaint = "The body is neither a multipart form (curl -F file=@add.py) nor a JSON object"
    try:
        text = decode_text(body)
        # Parsed, a value takes up to thirty times its size. So they are counted first.
        if any(islice(_JSON_VALUE.finditer(text), SETTINGS_BYTES + _VALUES_PER_FILE * limits.source_files, None)):
            most = f"{limits.source_files:,} files and {format_size(SETTINGS_BYTES)} of settings"
            raise TooLarge(f"The request has too many values: a job may have {most}. Put data in files.")
        fields = load_json(text)
    except ValueError as error:
        raise Invalid("", f"{complaint}: {error}.") from None
    if not isinstance(fields, dict):
        raise Invalid("", f"{complaint}.")
    request = _validate(JobRequest, fields)
    allowance = Allowance(limits)
    files: list[tuple[str, BinaryIO]] = []
    for name, file in request.files.items():
        content = file.encode() if isinstance(file, str) else file.base64
        allowance.add_file(name, len(content))
        files.append((name, io.BytesIO(content)))
    given = request.model_fields_set - {"files"}
    return Submission(JobSettings(**{name: getattr(request, name) for name in given}), files)


def _from_form(form: FormData, limits: Limits) -> Submission:
    fields, files = read_form(form)
    stored = list(islice(read_stored(form), limits.source_files + 1))
    allowance = Allowance(limits)
    for name, _ in (*files, *stored):
        allowance.add_file(name)
    return Submission(_validate(JobSettings, fields), files, stored)


def _validate(model: type[SettingsT], fields: dict[str, Any]) -> SettingsT:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise RequestValidationError(error.errors(include_input=False, include_url=False)) from None
