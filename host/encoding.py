"""Finds the file behind the errors that Python, inspect and pytest give for source that is not UTF-8."""

import tokenize
import traceback
from collections.abc import Iterator
from pathlib import Path

from host.folder import JobFolder
from npubolt.models.result import Finding


def misencoded(error: BaseException, folder: JobFolder) -> Finding | None:
    for path in _suspects(error, folder):
        if (file := folder.name(path)) and path.is_file() and (line := _undecodable_line(path)):
            message = (
                f"{file} is not UTF-8: line {line} has text in another encoding, which the file does not declare. Save "
                "it as UTF-8, or name its encoding in its first line, as in `# coding: gbk`."
            )
            return Finding(kind="exception", message=message, file=file, line=line)
    return None


def _suspects(error: BaseException, folder: JobFolder) -> Iterator[Path]:
    """Python lets such a comment pass. What then fails is whatever reads the source again, and it names no file."""
    if isinstance(error, SyntaxError) and error.filename:
        yield Path(error.filename)
    if isinstance(error, SyntaxError | UnicodeDecodeError) or "source code" in str(error):
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        if not (frames and folder.name(frames[-1].f_code.co_filename)):  # else the user's code read its own data
            yield from (Path(frame.f_code.co_filename) for frame in reversed(frames))
    if isinstance(error, UnicodeDecodeError):
        yield from (path for path in folder.root.rglob("*.py") if path.is_file() and error.object in path.read_bytes())


def _undecodable_line(path: Path) -> int | None:
    lines = path.read_bytes().splitlines(keepends=True)
    try:
        encoding, _ = tokenize.detect_encoding(iter(lines).__next__)
    except SyntaxError:  # the first two lines are where it fails
        encoding = "utf-8"
    for number, line in enumerate(lines, 1):
        try:
            line.decode(encoding)
        except UnicodeDecodeError:
            return number
    return None
