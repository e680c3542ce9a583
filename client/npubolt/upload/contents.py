"""The files that a job gets, by their names there."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from npubolt.errors import BadInput
from npubolt.files import Allowance, is_tensor
from npubolt.models.capabilities import Limits
from npubolt.models.request import JobSettings, LaunchDescription
from npubolt.upload.arguments import PathArgument, absolute
from npubolt.upload.listing import is_hidden

# A form escapes quotes and control characters with a percent sign, but not that sign. To a job, a backslash is a slash.
_RENAMED_ON_THE_WAY = re.compile(r"[\x00-\x1f\\]|%22|%0A|%0D")
_UNDECODED = re.compile("[\ud800-\udfff]")
"""How Python holds the bytes of a name that it could not decode."""
_log = logging.getLogger(__name__)


def size_of(file: Path | bytes) -> int:
    return file.stat().st_size if isinstance(file, Path) else len(file)


def is_sendable(file: Path) -> bool:
    """For a file that the user did not name, whose odd name should not stop the job."""
    name = file.as_posix()
    if is_odd := bool(_RENAMED_ON_THE_WAY.search(name) or _UNDECODED.search(name)):
        _log.warning("%r is not sent, since a job cannot have such a name.", os.path.relpath(file))
    return not is_odd


@dataclass
class Upload:
    files: dict[str, Path | bytes] = field(default_factory=dict)
    entry: str | None = None
    root: Path | None = None
    """The local folder that the job's folder stands for."""
    args: list[str] = field(default_factory=list)
    """With the job's names in place of local paths."""
    import_path: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, files: Iterable[Path], root: Path, entry: Path | None) -> "Upload":
        names = {"/".join(file.parts[len(root.parts) :]): file for file in files}
        return cls(dict(sorted(names.items())), entry.relative_to(root).as_posix() if entry else None, root)

    def set_import_path(self, folders: Iterable[Path]) -> None:
        names = [self.name_of(str(folder)) for folder in folders]
        self.import_path = [] if names == ["."] else names  # a job always has its own folder

    def set_args(self, words: Iterable[str], paths: Iterable[PathArgument]) -> None:
        """A file from outside the job's folder is added too."""
        self.args = list(words)
        for each in paths:
            is_inside = self.root and each.path.is_relative_to(self.root)
            name = self.name_of(str(each.path))
            if each.path.is_file() and not is_hidden(name):
                self.args[each.index] = each.spelt(self.add_input(each.path))
            elif is_inside:
                self.args[each.index] = each.spelt(name)

    def add_contents(self, contents: Mapping[str, str | bytes]) -> None:
        for name, data in contents.items():
            try:
                self.files[name.replace("\\", "/")] = data.encode() if isinstance(data, str) else data
            except UnicodeEncodeError:
                raise BadInput(f"The text of {name!r} is not valid Unicode. Give it as bytes.") from None

    def complete(self, settings: JobSettings, base: Path) -> None:
        """Puts the job's names into the settings. `base` is the folder that a launch's files are relative to."""
        settings.entry = self.name_of(settings.entry) if settings.entry else self.entry
        if settings.entry == "." and self.root:
            settings.name = settings.name or self.root.name
        if self.args:
            settings.args = self.args
        if self.import_path:
            folders = [*filter(None, settings.env.get("PYTHONPATH", "").split(":")), *self.import_path]
            settings.env = settings.env | {"PYTHONPATH": ":".join(dict.fromkeys(folders))}
        if settings.launch:
            self.add_tensors(settings.launch, base)

    def add_tensors(self, launch: LaunchDescription, base: Path) -> None:
        """Adds the files that a launch names, relative to `base`, and rewrites those names to the job's."""
        for tensor in launch.tensors().values():
            tensor.file = tensor.file and self._add_tensor(tensor.file, base)
            tensor.expect = tensor.expect and self._add_tensor(tensor.expect, base)

    def name_of(self, given: str) -> str:
        """The job's name for a local path; any other text is taken to be such a name already."""
        path = absolute(given)
        if self.root and path.exists() and path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        return given

    def check(self, limits: Limits) -> None:
        allowance = Allowance(limits)
        for name, file in self.files.items():
            if _UNDECODED.search(name):
                raise BadInput(f"The name {name!r} is not valid Unicode. Rename the file.")
            if found := _RENAMED_ON_THE_WAY.search(name):
                raise BadInput(f"The name {name!r} cannot be sent, since it has {found[0]!r} in it. Rename the file.")
            allowance.add_file(name, size_of(file))

    def _add_tensor(self, given: str, base: Path) -> str:
        given = given.replace("\\", "/")  # the launch may have been written on Windows
        path = absolute(base / given)
        if isinstance(self.files.get(given), bytes) or not (is_tensor(given) and path.is_file()):
            return given  # the server says so if the job lacks it
        return self.add_input(path)

    def add_input(self, path: Path) -> str:
        """Adds a file from anywhere, and gives its name in the job."""
        name = self.name_of(str(path))
        if name == str(path):  # from outside the job's folder
            name = f"inputs/{path.name}"
        while self.files.get(name, path) != path:
            name = f"inputs/{name}"
        self.files[name] = path
        return name
