"""Names files as the user knows them: relative to the job, never by this machine's paths."""

import os
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

from npubolt.models.result import SourceLine


class JobFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._prefix = f"{self.root}/"
        libraries = {f"{folder}/" for folder in sys.path if len(folder) > 1}
        self._machine_prefixes = sorted(libraries | {self._prefix}, key=len, reverse=True)

    def name(self, path: Path | str) -> str | None:
        """The job's name for a file, or None if it is not the job's."""
        text = os.path.normpath(path)
        return text.removeprefix(self._prefix) if text.startswith(self._prefix) else None

    def scrub(self, text: str) -> str:
        for prefix in self._machine_prefixes:
            text = text.replace(prefix, "")
        return text.replace(str(self.root), ".")

    def first_line(self, frames: Iterable[tuple[FrameType, int]]) -> SourceLine | None:
        for frame, line in frames:
            if file := self.name(frame.f_code.co_filename):
                return SourceLine(file=file, line=line)
        return None

    def current_line(self) -> SourceLine | None:
        """The innermost line of the user's that is running."""
        return self.first_line(traceback.walk_stack(sys._getframe()))
