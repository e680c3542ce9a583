"""The repository around a job's files: where it starts, what it holds, and where its packages are imported from."""

import os
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from npubolt.files import PYTEST_CONFIGS
from npubolt.upload.listing import linked_modules, own_files

_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_MARKS = ([".git"], [*_BUILD_FILES, *PYTEST_CONFIGS], [".gitignore"])
"""The surest first. An unpacked archive has only the later ones."""
_LAYOUTS = ("src", "python", "lib")
PROVIDED = ("torch", "torch_npu", "triton", "numpy", "pytest")


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._paths: dict[str, Path] = {}
        """Kept, since parsing thousands of names again is slow."""

    @classmethod
    def around(cls, folder: Path) -> "Project | None":
        """A home folder is none, although many keep their settings in a checkout there."""
        home = Path(os.path.expanduser("~"))  # noqa: PTH111 - Path.home raises for a user who has none
        folders = [each for each in (folder, *folder.parents) if not home.is_relative_to(each)]
        roots = (each for marks in _MARKS for each in folders if any((each / mark).exists() for mark in marks))
        return next(map(cls, roots), None)

    def files_in(self, path: Path, *, only_tracked: bool = False) -> list[Path]:
        """Those in a folder, or the file itself."""
        names = [str(path)] if str(path) in self._files else self._names_in(str(path), self._sorted)
        return [self._paths.get(name) or Path(name) for name in names if self._files[name] or not only_tracked]

    @cached_property
    def tracks(self) -> bool:
        """Whether git has said which files are tracked."""
        return any(self._files.values())

    @cached_property
    def packages(self) -> list[Path]:
        """The outermost ones."""
        folders = {Path(name).parent for name in self._sorted if name.endswith(f"{os.sep}__init__.py")}
        return sorted(folder for folder in folders if folders.isdisjoint(folder.parents))

    @cached_property
    def import_roots(self) -> list[Path]:
        """What `pip install -e` of the project, and of those nested in it, would put on the import path."""
        endings = tuple(os.sep + name for name in _BUILD_FILES)
        nested = {Path(name).parent for name in self._sorted if name.endswith(endings)} - {self.root}
        projects = [self.root, *sorted(nested, key=lambda folder: (len(folder.parts), folder))]
        roots = [root for project in projects for root in (project, *map(project.joinpath, _LAYOUTS))]
        return [root for root in roots if root == self.root or _can_be_import_root(root)]

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._files)

    @cached_property
    def _files(self) -> dict[str, bool]:
        """Whether git tracks each."""
        found = dict(own_files(self.root))
        self._paths = {str(file): file for file in found}
        listed = {str(file): is_tracked for file, is_tracked in found.items()}
        links = list(filter(os.path.islink, listed))
        files = {name: listed[name] for name in listed.keys() - links}
        names = sorted(files)
        return files | {name: is_tracked for link in links for name, is_tracked in self._copies(link, files, names)}

    def _copies(self, link: str, files: dict[str, bool], names: list[str]) -> Iterator[tuple[str, bool]]:
        """A link brings what is listed anyway, and modules. It must not bring a key from elsewhere on the machine."""
        target, root = os.path.realpath(link), os.path.realpath(self.root)
        if Path(os.path.realpath(Path(link).parent)).is_relative_to(target):
            return  # a loop
        if not Path(target).is_relative_to(root):
            yield from ((str(file), False) for file in linked_modules(Path(link)))
            return
        target = str(self.root) + target.removeprefix(root)
        if found := [target] if target in files else self._names_in(target, names):
            yield from ((link + name.removeprefix(target), files[name]) for name in found)
        else:
            yield from ((str(file), False) for file in linked_modules(Path(link)))

    @staticmethod
    def _names_in(folder: str, names: list[str]) -> list[str]:
        return names[bisect_left(names, folder + os.sep) : bisect_left(names, folder + chr(ord(os.sep) + 1))]


def _can_be_import_root(folder: Path) -> bool:
    """A copy of torch's or Triton's source is not built, and must not stand in for the job's own."""
    marks = ["__init__.py", *(f"{name}/__init__.py" for name in PROVIDED)]
    return folder.is_dir() and not any((folder / mark).is_file() for mark in marks)
