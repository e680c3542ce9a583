"""Builds the device's C++ for the torch that is installed, since torch's C++ interface changes with each release."""

import fcntl
import hashlib
import importlib.metadata
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

_SOURCES = Path(__file__).with_name("native")
_BUILT = Path(__file__).with_name("built")
_FLAGS = ["-std=c++20", "-O1", "-shared", "-fPIC", "-s", "-Wall", "-Wextra", "-fvisibility=hidden"]
_REMEDY = "Run `npubolt-server setup`, as the user who installed npubolt."


class CannotBuild(OSError):
    pass


def library() -> Path:
    """Takes about half a minute the first time."""
    torch = importlib.metadata.distribution("torch")
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_SOURCES.iterdir()))).hexdigest()
    path = _BUILT / f"device-{torch.version}-{digest[:12]}.so"
    if not path.exists():
        try:
            _BUILT.mkdir(exist_ok=True)
            lock = (_BUILT / "lock").open("w")
        except OSError as error:
            raise CannotBuild(f"The npu device has not been built for torch {torch.version}. {_REMEDY}") from error
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():  # else another process has just built it
                _build(Path(str(torch.locate_file("torch"))), path)
    return path


def _build(torch: Path, path: Path) -> None:
    compiler = os.environ.get("CXX", "g++")
    if not shutil.which(compiler):
        raise CannotBuild(f"The npu device for torch needs a C++ compiler, and there is no '{compiler}'. Install g++.")
    draft = path.with_suffix(".draft")
    command = [compiler, *_FLAGS, *shlex.split(os.environ.get("CXXFLAGS", "")), "-isystem", f"{torch}/include"]
    command += ["-isystem", f"{sys.prefix}/include"]  # where conda's torch has its headers
    command += [f"{_SOURCES}/device.cpp", "-o", str(draft), f"-L{torch}/lib", "-lc10", "-ltorch_cpu"]
    built = subprocess.run(command, capture_output=True, errors="replace")
    if built.returncode:
        raise CannotBuild(f"The npu device does not build for this torch. Use torch 2.13.\n{built.stderr[:3000]}")
    for older in _BUILT.glob("device-*.so"):
        older.unlink()
    draft.replace(path)
