"""Decides which local files a job gets, and under which names."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from npubolt.errors import BadInput
from npubolt.files import Allowance, is_runnable, is_tensor, is_test
from npubolt.models.capabilities import Limits
from npubolt.models.request import LaunchDescription
from npubolt.upload.ignore import Ignored
from npubolt.upload.imports import Needs

_SKIPPED_FOLDERS = {"__pycache__", "node_modules"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# A form escapes quotes and control characters with a percent sign, but not that sign. To a job, a backslash is a slash.
_RENAMED_ON_THE_WAY = re.compile(r"[\x00-\x1f\\]|%22|%0A|%0D")


@dataclass
class Upload:
    files: dict[str, Path | bytes] = field(default_factory=dict)
    entry: str | None = None
    root: Path | None = None
    """The local folder that the job's folder stands for."""

    def add_contents(self, contents: Mapping[str, str | bytes]) -> None:
        for name, data in contents.items():
            try:
                self.files[name.replace("\\", "/")] = data.encode() if isinstance(data, str) else data
            except UnicodeEncodeError:
                raise BadInput(f"The text of {name!r} is not valid Unicode. Give it as bytes.") from None

    def add_tensors(self, launch: LaunchDescription, base: Path) -> None:
        """Adds the files that a launch names, relative to `base`, and rewrites those names to the job's."""
        for tensor in launch.tensors().values():
            tensor.file = tensor.file and self._add_tensor(tensor.file, base)
            tensor.expect = tensor.expect and self._add_tensor(tensor.expect, base)

    def name_of(self, given: str) -> str:
        """The job's name for a local path; any other text is taken to be such a name already."""
        path = _absolute(given)
        if self.root and path.exists() and path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        return given

    def check(self, limits: Limits) -> None:
        allowance = Allowance(limits)
        for name, file in self.files.items():
            if re.search("[\ud800-\udfff]", name):  # how Python holds the bytes of a name that it could not decode
                raise BadInput(f"The name {name!r} is not valid Unicode. Rename the file.")
            if found := _RENAMED_ON_THE_WAY.search(name):
                raise BadInput(f"The name {name!r} cannot be sent, since it has {found[0]!r} in it. Rename the file.")
            allowance.add_file(name, file.stat().st_size if isinstance(file, Path) else len(file))

    def _add_tensor(self, given: str, base: Path) -> str:
        given = given.replace("\\", "/")  # the launch may have been written on Windows
        path = _absolute(base / given)
        if isinstance(self.files.get(given), bytes) or not (is_tensor(given) and path.is_file()):
            return given  # the server says so if the job lacks it
        name = self.name_of(str(path))
        if name == str(path):  # from outside the job's folder
            name = f"inputs/{path.name}"
        while self.files.get(name, path) != path:
            name = f"inputs/{name}"
        self.files[name] = path
        return name


def gather(given: Sequence[str | os.PathLike[str]], limits: Limits) -> Upload:
    """The files and folders named, and whatever their Python needs from around them."""
    if not given:
        return Upload()
    paths = list(dict.fromkeys(map(_absolute, given)))
    files: set[Path] = set()
    allowance = Allowance(limits)  # a wrong folder, such as the home folder, is refused before it is read
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            raise BadInput(f"There is no file or folder {os.path.relpath(path)!r}.")
        for file in _walk(path, Ignored.above(path)) if path.is_dir() else [path]:
            if file not in files:
                allowance.add_file(os.path.relpath(file), file.stat().st_size)
                files.add(file)
    if not files:
        raise BadInput(f"There are no files in {os.path.relpath(paths[0])!r}, apart from hidden and ignored ones.")
    needs = Needs(sorted(files))
    entry = _entry(paths, files, needs)
    files |= needs.files
    folders = [*needs.roots, *(file.parent for file in files), *filter(Path.is_dir, paths)]
    root = Path(os.path.commonpath(folders))
    names = {file.relative_to(root).as_posix(): file for file in sorted(files)}
    return Upload(dict(names), entry.relative_to(root).as_posix() if entry else None, root)


def _entry(paths: list[Path], files: set[Path], needs: Needs) -> Path | None:
    """The one script that imports the others, or else the one path that can be run. None leaves it to the server."""
    programs = {file for file in files if is_runnable(file.name)}
    if len(scripts := programs - needs.used) == 1 and not any(is_test(file.name) for file in programs):
        return scripts.pop()
    runnable = [path for path in paths if path.is_dir() or path in programs]
    return runnable[0] if len(runnable) == 1 else None


def _absolute(path: str | os.PathLike[str]) -> Path:
    # Not `resolve`: a linked file keeps the name and the neighbours that the user sees.
    return Path(os.path.normpath(Path(path).absolute()))


def _walk(folder: Path, ignored: Ignored) -> Iterator[Path]:
    ignored = ignored.inside(folder)
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or ignored.covers(path):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and not _is_generated(path):
            yield from _walk(path, ignored)


def _is_generated(folder: Path) -> bool:
    return folder.name in _SKIPPED_FOLDERS or any((folder / mark).exists() for mark in _ENVIRONMENT_MARKS)
