"""Finds the local files that Python sources need, by reading them. Nothing is imported."""

import ast
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from npubolt.files import is_python, is_tensor, is_test

_TELLING = (ast.Import, ast.ImportFrom, ast.Constant, ast.FunctionDef)


class Needs:
    """What a set of files needs: the modules that they import, conftest.py files, and tensors that they name."""

    def __init__(self, sources: Iterable[Path]) -> None:
        self.files: set[Path] = set()
        self.used: set[Path] = set()
        """The files that another one uses."""
        self.roots: set[Path] = set()
        """Folders that imports are relative to. The job must keep the paths below them."""
        self._seen: set[tuple[Path, tuple[Path, ...]]] = set()
        self._trees: dict[Path, list[ast.AST]] = {}
        for source in sources:
            if is_python(source.name):
                self._add_program(source)

    def _add_program(self, source: Path) -> None:
        starts, search = [source], [source.parent, _import_root(source)]
        if is_test(source.name) or any(map(_defines_test, self._nodes(source))):
            # As under `python -m pytest` in the current folder.
            here = Path.cwd()
            above = [folder for folder in source.parents if folder.is_relative_to(here)]
            conftests = [file for folder in above or search if (file := folder / "conftest.py").is_file()]
            starts += conftests
            search += [*map(_import_root, conftests), *above[-1:]]
        folders = tuple(dict.fromkeys(search))
        while starts:
            file = starts.pop()
            if (file, folders) not in self._seen:
                self._seen.add((file, folders))
                self.files.add(file)
                used = set(self._used_by(file, folders)) - {file} if is_python(file.name) else set()
                self.used |= used
                starts += used

    def _used_by(self, file: Path, search: tuple[Path, ...]) -> Iterator[Path]:
        root = _import_root(file)
        self.roots.add(root)
        yield from _module_files(root, file.parent.relative_to(root).parts)
        for node in self._nodes(file):
            match node:
                case ast.Import(names=aliases):
                    for alias in aliases:
                        yield from self._find(alias.name, search)
                case ast.ImportFrom(module=module, names=aliases, level=level):
                    folders = file.parents[level - 1 : level] if level else search
                    for alias in aliases:  # each may be a module of its own
                        yield from self._find(f"{module}.{alias.name}" if module else alias.name, folders)
                case ast.Constant(value=str(name)) if _is_tensor_name(name) and _is_file(file.parent / name):
                    yield file.parent / name

    def _find(self, module: str, search: Iterable[Path]) -> list[Path]:
        for folder in search:
            if files := _module_files(folder, module.split(".")):
                self.roots.add(folder)
                return files
        return []

    def _nodes(self, file: Path) -> list[ast.AST]:
        if file not in self._trees:
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    nodes = ast.walk(ast.parse(file.read_bytes()))
                self._trees[file] = [node for node in nodes if isinstance(node, _TELLING)]
            except (SyntaxError, ValueError, RecursionError, MemoryError):  # the last two: nested too deeply
                self._trees[file] = []  # the job reports it, with its line
        return self._trees[file]


def _defines_test(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef) and node.name.startswith("test")


def _is_tensor_name(text: str) -> bool:
    return is_tensor(text) and not Path(text).is_absolute() and ".." not in Path(text).parts


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - Path.is_file raises for a name that is too long


def _import_root(file: Path) -> Path:
    """The folder above the outermost package that holds the file."""
    return next((folder for folder in file.parents if not (folder / "__init__.py").is_file()), file.parent)


def _module_files(folder: Path, parts: Iterable[str]) -> list[Path]:
    """The files that importing a dotted name runs."""
    files = []
    for part in parts:
        package, module = folder / part / "__init__.py", folder / f"{part}.py"
        if _is_file(package):
            files.append(package)
        elif _is_file(module):
            return [*files, module]
        folder = folder / part
    return files
