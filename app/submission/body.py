"""Reads a submission from JSON or from a multipart form."""

import codecs
import io
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, BinaryIO, NamedTuple, TypeVar

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from app.problems import Invalid
from npubolt.errors import TooLarge
from npubolt.files import Allowance, format_size
from npubolt.request import JobRequest, JobSettings
from npubolt.toolchain import Limits
from npubolt.wording import split_list

SETTINGS_BYTES = 1_000_000
# JSON spends up to six bytes on one of source. Unlike a form it is parsed in memory, so it gets no room for tensors.
_JSON_EXPANSION = 6
_PART_HEADER_BYTES = 2_000
_SINGULARS = {"option": "options", "label": "labels"}
_SETTING_PARTS = {"request", *JobSettings.model_fields}

SettingsT = TypeVar("SettingsT", bound=JobSettings)


class Submission(NamedTuple):
    settings: JobSettings
    files: list[tuple[str, BinaryIO]]
    """By the names that the user gave, which are not yet checked."""


@asynccontextmanager
async def read_submission(request: Request, limits: Limits) -> AsyncIterator[Submission]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        advice = "Send large tensors as multipart/form-data."
        chunks = _bounded(request, limits.source_bytes * _JSON_EXPANSION + SETTINGS_BYTES, limits, advice)
        yield await run_in_threadpool(_from_json, b"".join([chunk async for chunk in chunks]), limits)
        return
    try:
        form = await _CountingParser(request, limits).parse()
    except MultiPartException as error:
        raise HTTPException(400, f"The multipart form cannot be read: {error.message}") from None
    try:
        yield await run_in_threadpool(_from_form, form)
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


class _CountingParser(MultiPartParser):
    """Applies the limits while the form streams in."""

    def __init__(self, request: Request, limits: Limits) -> None:
        overhead = SETTINGS_BYTES + limits.source_files * _PART_HEADER_BYTES
        chunks = _bounded(request, limits.source_bytes + limits.tensor_bytes + overhead, limits)
        super().__init__(request.headers, chunks, max_files=float("inf"), max_part_size=SETTINGS_BYTES)
        self._allowance = Allowance(limits)

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        if file := self._current_part.file:
            self._allowance.add_file(file.filename or "")

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        file = self._current_part.file
        self._allowance.add_bytes((file and file.filename) or self._current_part.field_name, end - start)
        super().on_part_data(data, start, end)


def _from_json(body: bytes, limits: Limits) -> Submission:
    fields = _json_object(body, "", "The body is neither a multipart form (curl -F file=@add.py) nor a JSON object")
    request = _validate(JobRequest, fields)
    allowance = Allowance(limits)
    files: list[tuple[str, BinaryIO]] = []
    for name, file in request.files.items():
        content = file.encode() if isinstance(file, str) else file.base64
        allowance.add_file(name, len(content))
        files.append((name, io.BytesIO(content)))
    given = request.model_fields_set - {"files"}
    return Submission(JobSettings(**{name: getattr(request, name) for name in given}), files)


def _from_form(form: FormData) -> Submission:
    files: list[tuple[str, BinaryIO]] = []
    whole: dict[str, Any] = {}
    fields: dict[str, Any] = {}
    for name, part in form.multi_items():
        name = _SINGULARS.get(name, name)
        if isinstance(part, UploadFile) and name not in _SETTING_PARTS:
            files.append((part.filename or "", part.file))
            continue
        text = part if isinstance(part, str) else _decode(part.file.read())
        if name == "request":
            whole |= _json_object(text.encode(), name, "The part `request` is not a JSON object")
        else:
            _add_field(fields, name, text.removeprefix("\ufeff").strip())
    for name, value in fields.items():
        whole[name] = whole[name] | value if isinstance(value, dict) and isinstance(whole.get(name), dict) else value
    return Submission(_validate(JobSettings, whole), files)


def _decode(data: bytes) -> str:
    """PowerShell saves UTF-16."""
    return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8", "replace")


def _add_field(fields: dict[str, Any], name: str, text: str) -> None:
    match name:
        case "file" | "files":
            raise Invalid(name, f"The part `{name}` is text, not a file. With curl, add an @: -F {name}=@add.py")
        case "wait":
            raise Invalid(name, "`wait` belongs in the URL: /api/v1/jobs?wait=SECONDS")
        case "options" | "env" | "labels" if not text.startswith("{"):
            key, equals, value = text.partition("=")
            if not equals:
                raise Invalid(name, f"`{name}` takes NAME=VALUE or a JSON object, not {text[:80]!r}.")
            fields.setdefault(name, {})[key] = value
        case "options" | "env" | "labels" | "launch" | "tolerances" | "record":
            fields.setdefault(name, {}).update(_json_object(text.encode(), name, f"`{name}` is not a JSON object"))
        case "passes" | "ignore":
            items = _json(text.encode(), name, f"`{name}` is not a JSON list") if text[:1] == "[" else split_list(text)
            fields.setdefault(name, []).extend(items)
        case _:
            fields[name] = text


def _json(data: bytes, field: str, complaint: str) -> Any:
    try:
        return from_json(data.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise Invalid(field, f"{complaint}: {error}.") from None


def _json_object(data: bytes, field: str, complaint: str) -> dict[str, Any]:
    value = _json(data, field, complaint)
    if not isinstance(value, dict):
        raise Invalid(field, f"{complaint}.")
    return value


def _validate(model: type[SettingsT], fields: dict[str, Any]) -> SettingsT:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise RequestValidationError(error.errors(include_input=False, include_url=False)) from None
