"""Reading settings as people type them, and saying what is wrong with them."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from pydantic import BaseModel

from npubolt.errors import FieldProblem
from npubolt.models.request import BinaryFile, JobRequest, LaunchDescription, RecordRequest, TensorArgument, Tolerance
from npubolt.models.result import JobFilter

# Pydantic puts the member of a union that it tried into an error's location.
_UNION_MEMBER = re.compile(
    r"bool|int|float|constrained-str|TensorArgument|BinaryFile|(dict|list|literal)\[.*\]|\[key\]"
)
_MOST_PROBLEMS = 10
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """Text that cannot steer a terminal: colours are dropped, and other control characters are spelt out."""
    text = re.sub(r"\r\n?", "\n", _COLOURS.sub("", text))
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def decode_text(data: bytes) -> str:
    """In the encodings that JSON may have, since PowerShell saves UTF-16. Raises ValueError."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start + 1:,} is not valid Unicode. Save it as UTF-8") from None


def add_once(values: dict[str, Any], pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Raises ValueError for a second value of one name, where a dict would drop the first in silence."""
    for name, value in pairs:
        if name in values:
            raise ValueError(f"{name!r:.100} is given twice")
        values[name] = value
    return values


def load_json(text: str) -> Any:
    """Raises ValueError."""
    try:
        return json.loads(text, object_pairs_hook=lambda pairs: add_once({}, pairs))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def split_list(text: str) -> list[str]:
    """Splits at commas, but not at those inside brackets, which belong to a pass's own options."""
    items, depth, start = [], 0, 0
    for index, character in enumerate(text):
        depth += (character in "({") - (character in ")}")
        if character == "," and depth == 0:
            items.append(text[start:index])
            start = index + 1
    return [item.strip() for item in (*items, text[start:]) if item.strip()]


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the closest names, with a space before it; empty if none is close."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.lower()[:200], by_lower, n=3, cutoff=0.45)
    return f" Did you mean {' or '.join(by_lower[match] for match in matches)}?" if matches else ""


def field_problems(errors: Iterable[Mapping[str, Any]]) -> list[FieldProblem]:
    """Turns pydantic's errors into one for each field. Of a union's members, the one that got furthest speaks."""
    messages: dict[tuple[str, ...], dict[str, None]] = {}
    for error in islice(errors, 100 * _MOST_PROBLEMS):
        location = tuple(map(str, error["loc"]))
        path = tuple(part for part in location if not _UNION_MEMBER.fullmatch(part))
        messages.setdefault(path, {})[_message(error, location)] = None
    parents = {path[:length] for path in messages for length in range(len(path))}
    leaves = [path for path in messages if path not in parents][:_MOST_PROBLEMS]
    return [FieldProblem(field=".".join(path), detail=" ".join(messages[path])) for path in leaves]


def summarise(problems: Iterable[FieldProblem]) -> str:
    return " ".join(f"{problem.field}: {problem.detail}" if problem.field else problem.detail for problem in problems)


def _message(error: Mapping[str, Any], location: tuple[str, ...]) -> str:
    if error["type"] == "string_unicode":
        return "The text is not valid Unicode."
    if error["type"] == "extra_forbidden":
        *owner, name = location
        model = _model_at(owner)
        return "There is no such field." + nearest(name, model.model_fields.keys() - {name} if model else ())
    return str(error["msg"]).removeprefix("Value error, ").rstrip(".") + "."


def _model_at(location: list[str]) -> type[BaseModel] | None:
    match location:
        case []:
            return JobRequest
        case ["query"]:
            return JobFilter
        case [*_, "TensorArgument"]:
            return TensorArgument
        case [*_, "BinaryFile"]:
            return BinaryFile
        case [*_, "launch"]:
            return LaunchDescription
        case [*_, "record"]:
            return RecordRequest
        case [*_, "tolerances", _]:
            return Tolerance
    return None
