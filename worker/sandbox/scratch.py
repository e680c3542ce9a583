"""The folder under which a worker's sandboxes have theirs."""

import contextlib
import fcntl
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = "npubolt-worker-"


@contextlib.contextmanager
def worker_folder(parent: Path) -> Iterator[Path]:
    """Also removes what dead workers left. A worker's lock on its folder shows that it lives."""
    parent.mkdir(parents=True, exist_ok=True)
    for other in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError), _locked(other):
            if other.lstat().st_uid == os.geteuid():
                remove(other)
    fresh = Path(tempfile.mkdtemp(dir=parent)).resolve()
    with _locked(fresh):
        folder = fresh.rename(fresh.with_name(_PREFIX + fresh.name))  # only now can another worker's sweep see it
        try:
            yield folder
        finally:
            remove(folder)


@contextlib.contextmanager
def subfolder(parent: Path) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(dir=parent))
    try:
        yield folder
    finally:
        remove(folder)


def remove(folder: Path) -> None:
    """Unlike shutil.rmtree, these tools cope with any depth and any modes. Neither follows the links that it meets."""
    if subprocess.run(["rm", "-rf", folder], stderr=subprocess.DEVNULL).returncode:
        subprocess.run(["chmod", "-R", "u+rwX", folder])
        subprocess.run(["rm", "-rf", folder])


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
