"""The kinds of file in a job, and the limits on them. The client and the server apply the same rules."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from npubolt.errors import TooLarge
from npubolt.models.capabilities import Limits

MLIR_SUFFIXES = (".mlir", ".ttir", ".ttadapter", ".linalg", ".npuir")
TENSOR_SUFFIXES = (".npy", ".safetensors", ".bin")
PYTEST_CONFIGS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def is_mlir(name: str) -> bool:
    return name.lower().endswith(MLIR_SUFFIXES)


def is_python(name: str) -> bool:
    return name.lower().endswith(".py")


def is_tensor(name: str) -> bool:
    return name.lower().endswith(TENSOR_SUFFIXES)


def is_runnable(name: str) -> bool:
    return is_mlir(name) or (is_python(name) and PurePosixPath(name).name not in ("conftest.py", "__init__.py"))


def is_test(name: str) -> bool:
    """Whether pytest collects the file from a folder."""
    return name.endswith("_test.py") or (name.endswith(".py") and name.rpartition("/")[2].startswith("test_"))


def pytest_config(folders: Iterable[Path]) -> Path | None:
    """The file that pytest would take its configuration from, if it searched these folders."""
    for path in (folder / name for folder in folders for name in PYTEST_CONFIGS):
        if path.is_file() and ("pytest" in path.name or re.search(rb"^\[(tool[.:])?pytest", path.read_bytes(), re.M)):
            return path
    return None


def name_in_form(filename: str) -> str:
    """Browsers, curl and httpx escape these three in a multipart form, and nothing else, not even the percent sign."""
    return filename.replace("%22", '"').replace("%0D", "\r").replace("%0A", "\n")


def format_size(size: int) -> str:
    return f"{size / 1e6:,g} MB" if size >= 1e6 else f"{size:,} bytes"


class Allowance:
    """Counts files as they arrive, so that a submission is refused at the first byte too many."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._files = self._source_bytes = self._tensor_bytes = 0

    def add_file(self, name: str, size: int = 0) -> None:
        self._files += 1
        if self._files > self._limits.source_files:
            raise TooLarge(
                f"A job may have at most {self._limits.source_files:,} files. Send only those that it needs."
            )
        self.add_bytes(name, size)

    def add_bytes(self, name: str, size: int) -> None:
        if is_tensor(name):
            self._tensor_bytes += size
        else:
            self._source_bytes += size
        if self._tensor_bytes > self._limits.tensor_bytes:
            raise TooLarge(
                f"With {name!r}, the tensors are past the limit of {format_size(self._limits.tensor_bytes)} a job. "
                "Make large inputs in the script, or with `fill`."
            )
        if self._source_bytes > self._limits.source_bytes:
            raise TooLarge(
                f"With {name!r}, the source is past the limit of {format_size(self._limits.source_bytes)} a job. "
                f"Send only what the job needs. Tensors ({', '.join(TENSOR_SUFFIXES)}) have a limit of their own."
            )
