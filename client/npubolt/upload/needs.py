"""Finds the local files that Python sources need, by reading them. Nothing is imported."""

import logging
import os
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from npubolt.files import is_python, is_tensor, is_test, pytest_config
from npubolt.upload.listing import modules_in, own_files
from npubolt.upload.project import PROVIDED, Project
from npubolt.upload.source import Source

_PYTHONPATH = re.compile(r"^pythonpath\s*=\s*(\[[^]]*|.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_log = logging.getLogger(__name__)
Search = tuple[Path, ...]


class Needs:
    """The modules that some files import, each package whole, the data that they name, and what pytest reads."""

    def __init__(self, sources: Iterable[Path], project: Project | None, *, as_tests: bool = False) -> None:
        self.files: set[Path] = set()
        self.used: set[Path] = set()
        """The files that another one imports."""
        self.roots: set[Path] = set()
        """Folders that imports are relative to. The job must keep the paths below them."""
        self.import_path: set[Path] = set()
        """Those of the roots that neither Python nor pytest would search by itself."""
        self.is_open = False
        """Whether the code may need files that reading it cannot find."""
        self._project = project
        self._python_path = _local_python_path(project)
        self._packages: set[Path] = set()
        self._searched: set[Path] = set()
        self._seen: set[Path | tuple[Path, Search]] = set()
        self._waiting: list[tuple[Path, Search]] = []
        self._resolve, self._import_root = cache(self._resolve_once), cache(_import_root)
        self._suite_search = cache(self._add_suite)
        has_tests = False
        for source in filter(lambda file: is_python(file.name), sources):
            search: Search = (source.parent, self._import_root(source.parent))
            if as_tests or is_test(source.name) or Source(source).defines_test:
                has_tests, search = True, search + self._suite_search(source.parent)
            self._searched.update(search)
            self._waiting.append((source, tuple(dict.fromkeys(search))))
        while self._waiting:
            self._read(*self._waiting.pop())
        self.is_open |= has_tests and bool(self._packages or self.import_path)

    def in_search_order(self) -> list[Path]:
        roots = self._installed() if self.import_path else ()
        return [root for root in dict.fromkeys(roots) if root in self.import_path]

    def around(self) -> set[Path]:
        """What open code may also need: the repository. Of what git does not track, only code and tests' data."""
        if not self._project:
            packages = [mark.parent for folder in self._searched for mark in folder.glob("[!.]*/__init__.py")]
            loose = [file for folder in self._searched for file in folder.glob("[!.]*.py") if file.is_file()]
            return {*loose, *(file for package in packages for file in modules_in(package) if is_python(file.name))}
        root, files_in = self._project.root, self._project.files_in
        files = {*files_in(root, only_tracked=True), *(file for file in files_in(root) if is_python(file.name))}
        for folder in {file.parent for file in self.files if is_test(file.name)} - {root}:
            files.update(files_in(folder))
        for package in set(self._project.packages) - self._packages:
            files.update(file for file in modules_in(package) if is_python(file.name) and _is_plain_file(file))
        return files

    def _add_suite(self, folder: Path) -> Search:
        """Adds what pytest reads for the tests in a folder, and gives the folders in which they find modules."""
        here = Path.cwd()
        top = self._project.root if self._project else here if folder.is_relative_to(here) else None
        top = top if top and folder.is_relative_to(top) else self._import_root(folder)
        above = [each for each in (folder, *folder.parents) if each.is_relative_to(top)]
        conftests = [file for each in above if (file := each / "conftest.py").is_file()]
        search = [self._import_root(file.parent) for file in conftests]
        if config := pytest_config(above):
            self.files.add(config)
            text = config.read_text(encoding="utf-8", errors="replace")
            named = re.findall(r"""[^\s"',[]+""", " ".join(_PYTHONPATH.findall(text)))
            search += [path for name in named if (path := _normal(config.parent / name)).is_relative_to(top)]
            self.is_open |= bool(re.search(r"""[\s"'=]-p[\s"',]+(?!no:)\w""", text))
        if self._project:
            beside = self._project.files_in(folder, only_tracked=True)
            self.files.update(file for file in beside if file.parent == folder and not is_python(file.name))
        else:
            search.append(top)  # as under `python -m pytest`
        self._waiting += [(file, (file.parent, *search)) for file in conftests]
        return tuple(search)

    def _read(self, file: Path, search: Search) -> None:
        root = self._import_root(folder := file.parent)
        is_loose = root == folder
        key = (file, search) if is_loose else file  # a library is read once, however many use it
        if key in self._seen:
            return
        self._seen.add(key)
        self.files.add(file)
        self.roots.add(root)
        if not is_loose:
            self._add_package(root / file.parts[len(root.parts)], search)
        source = Source(file)
        self.is_open = self.is_open or source.computes_imports
        for name in set(source.imports()):
            module = name.lstrip(".")
            level = len(name) - len(module)
            found = self._resolve(module, tuple(file.parents[level - 1 : level]) if level else search, not level)
            for each in found:
                if each != file and (each not in self.used or is_loose):
                    self.used.add(each)
                    self._waiting.append((each, search))
        if is_loose or not self.is_open or is_test(file.name):  # spares reading a large library's strings
            self._add_data(file, source.paths())

    def _resolve_once(self, module: str, search: Search, or_installed: bool) -> list[Path]:
        installed = self._installed(module) if or_installed else ()
        for folder in (*search, *installed):
            if files := _module_files(folder, module.split(".")):
                self.roots.add(folder)
                if folder in installed and folder != search[0]:
                    self.import_path.add(folder)
                return files
        return []

    def _installed(self, module: str = "") -> Search:
        """Finding nested projects takes a listing of the repository, which a script with no local import is spared."""
        if not self._project:
            return ()
        is_everywhere = (name := module.partition(".")[0]) in PROVIDED or name in sys.stdlib_module_names
        return (*self._python_path, *([self._project.root] if is_everywhere else self._project.import_roots))

    def _add_package(self, package: Path, search: Search) -> None:
        if package in self._packages:
            return
        self._packages.add(package)
        listed = self._project.files_in(package) if self._project else []
        files = set(listed or (file for file, _ in own_files(package) if _is_plain_file(file)))
        for module in set(modules_in(package)) - files:
            if is_python(module.resolve().name) and module.is_file():
                files.add(module)
            else:
                _log.warning("%s is not sent. If the job needs it, name it too.", os.path.relpath(module))
        self.files |= files | set(package.parent.glob("*.egg-info/PKG-INFO"))  # for importlib.metadata
        self._waiting += [(file, search) for file in files if is_python(file.name)]

    def _add_data(self, file: Path, names: set[str]) -> None:
        """A string is no licence to send a file: it must be a tensor, or tracked. Without git, a folder will do."""
        for name in names:
            if is_tensor(name) and ".." not in Path(name).parts and _is_file(file.parent / name):
                self.files.add(file.parent / name)
            elif self._project and not (self.is_open and self._project.tracks):
                root = self._project.root
                for folder in file.parents[: max(0, len(file.parts) - len(root.parts))]:
                    if not file.is_relative_to(path := _normal(folder / name)) and os.path.lexists(path):
                        found = self._project.files_in(path, only_tracked=self._project.tracks)
                        self.files.update(found if self._project.tracks or found != [path] else ())


def _local_python_path(project: Project | None) -> list[Path]:
    folders = [_normal(Path(each).absolute()) for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    return [folder for folder in folders if project and folder.is_relative_to(project.root)]


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - Path.is_file raises for a name that is too long


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _import_root(folder: Path) -> Path:
    """The folder above the outermost package that holds this one."""
    return next((each for each in (folder, *folder.parents) if not (each / "__init__.py").is_file()), folder)


def _module_files(folder: Path, parts: Sequence[str]) -> list[Path]:
    """The files that importing a dotted name runs."""
    files, path = [], str(folder)
    for part in filter(None, parts):
        path += os.sep + part
        if os.path.isfile(package := f"{path}{os.sep}__init__.py"):  # noqa: PTH113
            files.append(Path(package))
        elif os.path.isfile(f"{path}.py"):  # noqa: PTH113
            return [*files, Path(f"{path}.py")]
        elif not os.path.isdir(path):  # noqa: PTH112
            break
    return files
