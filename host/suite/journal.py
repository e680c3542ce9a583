"""What a pytest process leaves for its parent, so that a crash loses nothing."""

from typing import IO

from pydantic import BaseModel

from npubolt.models.result import TestResult


class Entry(BaseModel):
    started: str | None = None
    """The test or file that is now being run or collected. None between them."""
    result: TestResult | None = None
    compiled: bool = False
    failed: bool = False
    exit_code: int | None = None
    """pytest's, if it came to an end."""


class Journal:
    """A file that parent and child share. It is unbuffered, and only one of them runs at a time."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, entry: Entry) -> None:
        self._file.write(entry.model_dump_json().encode() + b"\n")

    def read(self) -> list[Entry]:
        self._file.seek(0)
        lines = self._file.read().split(b"\n")[:-1]
        return [Entry.model_validate_json(line) for line in lines]
