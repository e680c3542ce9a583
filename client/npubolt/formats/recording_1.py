"""Format 1 of recordings, whose header has only the names of instructions.

recording_1.json has the descriptors of the core that wrote them, grouped by form. It never changes.
"""

import json
from functools import cache
from importlib.resources import files
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from npubolt.formats.recording import MOST_DESCRIPTORS, Descriptor, Header

MAGIC = b"npubolt recording 1\n"


@cache
def _table() -> Any:
    return json.loads((files("npubolt.formats") / "recording_1.json").read_bytes())


@cache
def _descriptors() -> dict[str, Descriptor]:
    return {
        name: Descriptor(name=name, pipe=form["pipe"], reads=reads, writes=writes, fields=form["fields"])
        for form in _table()["forms"]
        for name, (reads, writes) in form["instructions"].items()
    }


def _descriptor(name: object) -> Descriptor:
    if not isinstance(name, str) or name not in _descriptors():
        raise ValueError("no instruction of format 1")
    return _descriptors()[name]


class Header1(Header):
    descriptors: list[Annotated[Descriptor, BeforeValidator(_descriptor)]] = Field(
        validation_alias="names", max_length=MOST_DESCRIPTORS
    )
    pipes: dict[int, str] = Field(default_factory=lambda: _table()["pipes"], validate_default=True)
