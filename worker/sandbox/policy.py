"""What a sandbox may read and use."""

import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

import npubolt
from npubolt.namespace import ROOT

_SYSTEM = """
    /bin /lib /lib64 /usr /etc/alternatives /etc/ld.so.cache /etc/localtime /etc/mime.types /etc/python3.11
    /dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
"""
OUR_PACKAGES = [
    Path(npubolt.__file__).resolve().parents[1],  # site-packages, or a checkout's client folder
    *(ROOT / name for name in ("compiler", "host", "reference", "simulator", "worker")),
]


class Policy(BaseModel):
    """What holds for every sandbox of one warm parent."""

    confined: bool = True
    """False if the operator isolates workers some other way. Limits still hold."""
    packages: list[Path] = []
    """Folders to read, and to import from."""
    readable: list[Path] = []
    hidden: list[Path] = []
    """Unreadable even if they lie in a readable folder."""
    landlock_abi: int | None = None
    """Use no more of Landlock than this, so that one kernel can test what older ones get."""

    def grants(self) -> list[Path]:
        """The files and folders that Landlock is to leave readable."""
        python = _python_installation()
        hidden = {path.resolve() for path in self.hidden} | ({ROOT} - python)
        wanted = [*map(Path, _SYSTEM.split()), *python, *OUR_PACKAGES, *self.packages, *self.readable]
        roots = {path.resolve() for path in wanted if path.exists()}
        return [part for root in sorted(roots) for part in _without(root, hidden)]


class Budget(BaseModel):
    """What all the processes of one sandbox may use together."""

    seconds: float
    memory_bytes: int
    disk_bytes: int
    processes: int
    output_bytes: int


def _python_installation() -> set[Path]:
    """Not whole prefixes: they may be a home folder, or hold a pip.conf with a password."""
    paths = [
        sys.executable,
        sysconfig.get_path("stdlib"),
        sysconfig.get_path("scripts"),
        *site.getsitepackages(),
        f"{sys.base_prefix}/lib",
        f"{sys.prefix}/pyvenv.cfg",
    ]
    return {Path(path).resolve() for path in paths}


def _without(root: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock can only grant, so a folder with something to hide is granted entry by entry."""
    if root in hidden:
        return
    if not any(path.is_relative_to(root) for path in hidden):
        yield root
        return
    for entry in root.iterdir():
        if not entry.is_symlink():
            yield from _without(entry, hidden)
