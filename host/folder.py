"""Names files as the user knows them: relative to the job, never by this machine's paths."""

import os
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

from host.imports import SITE_PACKAGES, is_ours
from npubolt.models.result import SourceLine


class JobFolder:
    def __init__(self, root: Path, triton_folder: Path) -> None:
        self.root = root.resolve()
        self._prefix = f"{self.root}/".replace("//", "/")
        # With no server, the folder is the user's own, and may hold their environment.
        installed = (f"{folder}/" for folder in (*SITE_PACKAGES, triton_folder, sysconfig.get_path("stdlib")))
        self._installed = tuple(folder for folder in installed if not self._prefix.startswith(folder))
        libraries = {f"{folder}/" for folder in sys.path if len(folder) > 1}
        self._machine_prefixes = sorted(libraries | {self._prefix}, key=len, reverse=True)

    def name(self, path: Path | str) -> str | None:
        """The job's name for a file, or None if it is not the job's."""
        text = os.path.normpath(path)
        is_users = text.startswith(self._prefix) and not text.startswith(self._installed) and not is_ours(text)
        return text.removeprefix(self._prefix) if is_users else None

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
