"""Puts a toolchain into a folder of its own, with its record."""

import importlib.metadata
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from compiler.device.build import Backend
from compiler.toolchains import installed
from compiler.toolchains.toolchain import Cann, FrontEnd, Toolchain, UnusableToolchain

_TOOLS = "ascendnpuir"


def pip_install(*arguments: str | Path) -> None:
    """With pip's own progress bar on a terminal. pip keeps what it has downloaded, so a second try resumes."""
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", "install", "--root-user-action=ignore"]
    shown = None if sys.stdout.isatty() else subprocess.DEVNULL
    ran = subprocess.run([*command, *arguments], stdout=shown, stderr=subprocess.PIPE, errors="replace")
    if ran.returncode:
        wanted = " and ".join(str(each) for each in arguments if "==" in str(each) or str(each).endswith(".whl"))
        raise OSError(f"pip could not install {wanted}:\n{ran.stderr.strip()[-2000:]}")


def download(wheels: Sequence[str], folder: Path) -> None:
    pip_install("--no-deps", "--only-binary=:all:", "--target", folder, *wheels)


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """Nothing is left of one that fails."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        (draft := Path(scratch) / folder.name).mkdir()
        yield draft
        draft.rename(folder)


def record_packages(name: str, draft: Path, packages: Path, cache: Path) -> Toolchain:
    """What `packages` lacks, be it the front end or the tools, is the default toolchain's."""
    has_triton = any(importlib.metadata.distributions(name="triton-ascend", path=[str(packages)]))
    if not has_triton and not (packages / _TOOLS).is_dir():
        raise UnusableToolchain(f"{name} has neither triton-ascend nor ascendnpu-ir")
    front_end = FrontEnd.at(packages) if has_triton else installed.standard()[0].front_end
    if has_triton:
        _check_python(packages)
    own = packages / _TOOLS if (packages / _TOOLS).is_dir() else None
    folder = (front_end.tools if has_triton else None) or own or installed.standard()[0].folder
    return _record(Toolchain.examine(name, front_end, folder), draft, cache, shares_front_end=not has_triton)


def record_cann(name: str, draft: Path, folder: Path, cache: Path) -> Toolchain:
    cann = Cann.at(folder)
    toolchain = Toolchain.examine(name, installed.standard()[0].front_end, cann.compiler, cann)
    return _record(toolchain, draft, cache, shares_front_end=True)


def _check_python(packages: Path) -> None:
    """An environment may be another Python's."""
    (package, *_) = importlib.metadata.distributions(name="triton-ascend", path=[str(packages)])
    if f"Tag: cp{sysconfig.get_config_var('py_version_nodot')}-" not in (package.read_text("WHEEL") or ""):
        python = sysconfig.get_python_version()
        raise UnusableToolchain(
            f"the triton-ascend in {packages} was not built for Python {python}, which npubolt runs on"
        )


def _record(toolchain: Toolchain, draft: Path, cache: Path, *, shares_front_end: bool) -> Toolchain:
    if toolchain.front_end.tools and toolchain.front_end.tools != toolchain.folder:
        raise UnusableToolchain(f"triton-ascend {toolchain.front_end.version} works only with its own tools")
    try:
        Backend(cache, toolchain)
    except (FileNotFoundError, RuntimeError):  # it has no bitcode, or none that LLVM reads
        toolchain.simulates = False
    installed.write(toolchain, draft, shares_front_end=shares_front_end)
    return toolchain
