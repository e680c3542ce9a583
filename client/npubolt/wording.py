"""Reading settings as people type them, and saying what is wrong with them."""

import difflib
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from npubolt.errors import FieldProblem
from npubolt.request import JobRequest, LaunchDescription, TensorArgument
from npubolt.result import JobFilter

# Pydantic puts the member of a union that it tried into an error's location.
_UNION_MEMBERS = {"bool", "int", "float", "str", "TensorArgument", "BinaryFile"}
_MOST_PROBLEMS = 10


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
        path = tuple(part for part in location if part not in _UNION_MEMBERS and "[" not in part)
        messages.setdefault(path, {})[_message(error, location)] = None
    parents = {path[:length] for path in messages for length in range(len(path))}
    leaves = [path for path in messages if path not in parents][:_MOST_PROBLEMS]
    return [FieldProblem(field=".".join(path), detail=" ".join(messages[path])) for path in leaves]


def summarise(problems: Iterable[FieldProblem]) -> str:
    return " ".join(f"{problem.field}: {problem.detail}" if problem.field else problem.detail for problem in problems)


def _message(error: Mapping[str, Any], location: tuple[str, ...]) -> str:
    if error["type"] != "extra_forbidden":
        return str(error["msg"]).removeprefix("Value error, ").rstrip(".") + "."
    if "TensorArgument" in location:
        known = TensorArgument.model_fields
    elif location[:-1] == ("launch",):
        known = LaunchDescription.model_fields
    elif location[:-1] == ("query",):
        known = JobFilter.model_fields
    else:
        known = JobRequest.model_fields
    return "There is no such field." + nearest(location[-1], known)
