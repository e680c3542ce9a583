"""Reads a multipart form into a job's files and its settings."""

import re
from collections.abc import AsyncGenerator, Iterator
from typing import Any, BinaryIO

from starlette.datastructures import FormData, Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from app.problems import Invalid
from app.submission.settings import SETTINGS_BYTES, check_settings_size
from npubolt.errors import TooLarge
from npubolt.files import Allowance, name_in_form
from npubolt.models.capabilities import Limits
from npubolt.models.request import JobSettings
from npubolt.wording import add_once, decode_text, load_json, split_list

_SINGULARS = {"option": "options", "label": "labels", "arg": "args"}
_SETTING_PARTS = {"request", *JobSettings.model_fields, *_SINGULARS}
_MOST_SETTING_PARTS = 1_000
_STORED_PART = "stored"
_STORED_LINE = re.compile(r"([0-9a-f]{64}) [ *](.+)")
STORED_LINE_BYTES = 1_100


class FormParser(MultiPartParser):
    """Applies the limits while the form streams in, and refuses two things that Starlette lets pass.

    It would take a form that is cut short for one with fewer parts, and text that is not UTF-8 for Latin-1.
    """

    def __init__(self, headers: Headers, chunks: AsyncGenerator[bytes, None], limits: Limits) -> None:
        most_files = limits.source_files + _MOST_SETTING_PARTS
        super().__init__(
            headers, chunks, max_files=most_files, max_fields=_MOST_SETTING_PARTS, max_part_size=SETTINGS_BYTES
        )
        self._allowance = Allowance(limits)
        self._settings_bytes = 0
        self._room_for_hashes = limits.source_files * STORED_LINE_BYTES
        self._file_name: str | None = None
        """None while the part is a setting."""
        self._is_complete = False

    async def parse(self) -> FormData:
        form = await super().parse()
        if not self._is_complete:
            await form.close()
            raise MultiPartException("It ends before its last boundary. Send it again.")
        return form

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        part, self._file_name = self._current_part, None
        _require_utf8(part.content_disposition or b"", f"The name {part.file and part.file.filename!r:.100}")
        if part.file and part.field_name not in (*_SETTING_PARTS, _STORED_PART):
            self._file_name = part.file.filename = name_in_form(part.file.filename or "")
            self._allowance.add_file(self._file_name)

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._current_part.field_name == _STORED_PART:
            self._room_for_hashes -= end - start
            if self._room_for_hashes < 0:
                raise TooLarge(f"The part `{_STORED_PART}` lists more files than a job may have.")
        elif self._file_name is None:
            self._settings_bytes += end - start
            check_settings_size(self._settings_bytes)
        else:
            self._allowance.add_bytes(self._file_name, end - start)
        super().on_part_data(data, start, end)

    def on_part_end(self) -> None:
        _require_utf8(self._current_part.data, f"The part `{self._current_part.field_name:.100}`")
        super().on_part_end()

    def on_end(self) -> None:
        self._is_complete = True


def read_form(form: FormData) -> tuple[dict[str, Any], list[tuple[str, BinaryIO]]]:
    """The settings, not yet validated, and the files."""
    files: list[tuple[str, BinaryIO]] = []
    fields: dict[str, Any] = {}
    for name, part in form.multi_items():
        if name == _STORED_PART:
            continue
        if isinstance(part, UploadFile) and name not in _SETTING_PARTS:
            files.append((part.filename or "", part.file))
            continue
        name = _SINGULARS.get(name, name)
        try:
            text = part.removeprefix("\ufeff") if isinstance(part, str) else decode_text(part.file.read())
            _add_field(fields, name, text.strip())
        except ValueError as error:
            raise Invalid(name, f"The part `{name:.100}` cannot be read: {error}.") from None
    settings = fields.pop("request", {})
    for name, value in fields.items():
        is_mergeable = isinstance(value, dict) and isinstance(settings.get(name), dict)
        settings[name] = settings[name] | value if is_mergeable else value
    return settings, files


def read_stored(form: FormData) -> Iterator[tuple[str, str]]:
    """The name and the hash of each file that was not sent whole."""
    for part in form.getlist(_STORED_PART):
        try:
            text = part if isinstance(part, str) else decode_text(part.file.read())
        except ValueError as error:
            raise Invalid(_STORED_PART, f"The part `{_STORED_PART}` cannot be read: {error}.") from None
        for line in re.finditer(r"[^\r\n]+", text):
            if not (found := _STORED_LINE.fullmatch(line[0])):
                wanted = "a SHA-256, two spaces and a path on each line, as from sha256sum"
                raise Invalid(_STORED_PART, f"`{_STORED_PART}` takes {wanted}, not {line[0][:100]!r}.")
            yield found[2], found[1]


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
            add_once(fields.setdefault(name, {}), [(key, value)])
        case "options" | "env" | "labels" | "launch" | "tolerances" | "record" | "request":
            if not text.startswith("{"):
                raise Invalid(name, f"`{name}` takes a JSON object, not {text[:80]!r}. With curl, an @ names a file.")
            add_once(fields.setdefault(name, {}), load_json(text).items())
        case "passes" | "ignore":
            fields.setdefault(name, []).extend(load_json(text) if text.startswith("[") else split_list(text))
        case "args" | "requirements":  # never split, since a comma may be part of one
            fields.setdefault(name, []).extend(load_json(text) if text.startswith('["') or text == "[]" else [text])
        case _:
            add_once(fields, [(name, text)])


def _require_utf8(data: bytes | bytearray, what: str) -> None:
    try:
        data.decode()
    except UnicodeDecodeError:
        raise MultiPartException(f"{what} is not UTF-8.") from None
