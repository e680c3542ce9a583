"""Decides which local files a job gets, and which of them it runs."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from npubolt.errors import BadInput, TooLarge
from npubolt.files import Allowance, is_python, is_runnable, is_tensor, is_test
from npubolt.models.capabilities import Limits
from npubolt.models.request import JobSettings
from npubolt.upload.arguments import PathArgument, absolute, path_arguments
from npubolt.upload.contents import Upload, is_sendable
from npubolt.upload.listing import is_hidden, linked_modules, own_files
from npubolt.upload.needs import Needs
from npubolt.upload.project import Project

_log = logging.getLogger(__name__)


def gather(given: Sequence[str | os.PathLike[str]], limits: Limits, settings: JobSettings | None = None) -> Upload:
    """The files, folders and tests named, and whatever their Python needs from around them."""
    settings = settings or JobSettings()
    words = list(dict.fromkeys(os.fspath(each) for each in given))
    paths = {word: absolute(word if os.path.lexists(word) else word.partition("::")[0]) for word in words}
    named = _list(paths.values(), limits)
    ids = [word for word in words if "::" in word and not os.path.lexists(word)]
    tests = [word for word in words if word in ids or any(is_test(file.name) for file in named[paths[word]])]
    is_decided = settings.runner or settings.entry or settings.launch or settings.passes
    for_pytest = settings.runner == "pytest" or bool(ids or (tests and not is_decided))
    args = [*tests, *settings.args] if for_pytest and (ids or len(tests) > 1) else settings.args
    arguments = list(path_arguments(args, for_pytest=for_pytest))
    if words:
        targets = [paths[word] for word in tests] if for_pytest else []
    else:
        targets = [each.path for each in arguments if each.is_test and _has_python(each.path)] or [Path.cwd()]
    named |= _list((path for path in targets if path not in named), limits)
    project = Project.around(_common_folder(named))
    files = {file for listed in named.values() for file in listed}
    data = _data(arguments, project, named)
    as_tests = settings.runner == "pytest" or bool(ids)
    needs = Needs(sorted(files | {file for file in data if is_python(file.name)}), project, as_tests=as_tests)
    entry = Path(os.path.commonpath(targets)) if targets else _entry(list(named), files, needs)
    files |= set(filter(is_sendable, needs.files - files)) | data
    if needs.is_open:
        files = _widened(files, needs, limits)
    folders = {*needs.roots, *(file.parent for file in files), *filter(Path.is_dir, named)}
    upload = Upload.of(files, Path(os.path.commonpath(folders)), entry)
    upload.set_import_path(needs.in_search_order())
    upload.set_args(args, arguments)
    return upload


def _list(paths: Iterable[Path], limits: Limits) -> dict[Path, list[Path]]:
    """The files in each. A wrong folder, such as the home folder, is refused before it is read."""
    named: dict[Path, list[Path]] = {}
    allowance, counted = Allowance(limits), set()
    for path in dict.fromkeys(paths):
        if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113 - for a name of any length
            raise BadInput(f"There is no file or folder {os.path.relpath(path)!r}.")
        named[path] = []
        for file in _files_in(path) if path.is_dir() else [path]:
            named[path].append(file)
            if file not in counted:
                counted.add(file)
                allowance.add_file(os.path.relpath(file), file.stat().st_size)
    if named and not counted:
        first = os.path.relpath(next(iter(named)))
        raise BadInput(f"There are no files in {first!r}, apart from hidden and ignored ones.")
    return named


def _files_in(folder: Path) -> Iterable[Path]:
    for file, _ in own_files(folder):
        if not file.is_symlink() or (file.is_file() and not _leads_into_hiding(file)):
            yield file
        elif not file.parent.resolve().is_relative_to(file.resolve()):
            yield from linked_modules(file)


def _leads_into_hiding(link: Path) -> bool:
    """As to .env or ~/.ssh. Data sets are often linked from a hidden cache."""
    way = Path(os.path.relpath(link.resolve(), link.parent.resolve()))
    return not is_tensor(link.name) and any(is_hidden(part) for part in way.parts if part != "..")


def _has_python(path: Path) -> bool:
    return not path.is_dir() or any(is_python(file.name) for file, _ in own_files(path))


def _common_folder(paths: Iterable[Path]) -> Path:
    """Of the code, since data may come from anywhere."""
    paths = list(paths)
    code = [path for path in paths if path.is_dir() or is_python(path.name)] or paths
    return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in code]))


def _data(arguments: list[PathArgument], project: Project | None, named: dict[Path, list[Path]]) -> set[Path]:
    """The files nearby that arguments name. A folder may be meant for output, so it brings nothing that is ignored."""
    top, files = project.root if project else Path.cwd(), set()
    for path in {each.path for each in arguments if each.path not in named and top in each.path.parents}:
        if is_hidden(path.relative_to(top).as_posix()):
            continue
        if path.is_file():
            files.add(path)
        elif path.is_dir():
            files.update(project.files_in(path) if project else _files_in(path))
    return files


def _widened(files: set[Path], needs: Needs, limits: Limits) -> set[Path]:
    """With all that is around them, or as much as the limits allow."""
    around = set(filter(is_sendable, needs.around() - files))
    code = {file for file in around if is_python(file.name)}
    for more, left_out in ((around, ""), (code, "data"), (set(), "data and modules")):
        allowance = Allowance(limits)
        try:
            for file in files | more:
                allowance.add_file(file.name, file.stat().st_size)
        except TooLarge:
            continue
        if left_out:
            _log.warning(
                "The repository is past the server's limits, so %s outside the packages that the job imports may be "
                "missing. Name any other file or folder that it needs.",
                left_out,
            )
        return files | more
    return files


def _entry(paths: list[Path], files: set[Path], needs: Needs) -> Path | None:
    """The one script that imports the others, or else the one path that can be run. None leaves it to the server."""
    programs = {file for file in files if is_runnable(file.name)}
    if len(scripts := programs - needs.used) == 1 and not any(is_test(file.name) for file in programs):
        return scripts.pop()
    runnable = [path for path in paths if path.is_dir() or path in programs]
    return runnable[0] if len(runnable) == 1 else None
