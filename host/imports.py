"""Keeps the service's own packages out of the script's sight, so that a user's compiler.py is theirs."""

import sys
import sysconfig
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

import npubolt
import worker

OUR_PACKAGES = frozenset(
    {"app", "compiler", "host", "migrations", "npubolt", "reference", "simulator", "store", "worker"}
)
# Site-packages if we are installed; else the checkout and its client folder.
OUR_ROOTS = frozenset(str(Path(package.__path__[0]).parent) for package in (worker, npubolt))
_OUR_FOLDERS = tuple(f"{root}/{package}/" for root in OUR_ROOTS for package in OUR_PACKAGES)
SITE_PACKAGES = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}


def is_ours(filename: str) -> bool:
    return filename.startswith(_OUR_FOLDERS)


class _ElsewhereFinder:
    """Looks for our packages' names everywhere but where ours are."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in OUR_PACKAGES:
            return None
        spec = PathFinder.find_spec(name, [folder for folder in sys.path if folder not in OUR_ROOTS])
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec


def hide_our_modules() -> None:
    """Our code goes on working, as long as it imports nothing of ours from now on."""
    for name in [name for name in sys.modules if name.partition(".")[0] in OUR_PACKAGES]:
        del sys.modules[name]
    sys.path[:] = [folder for folder in sys.path if folder not in OUR_ROOTS - SITE_PACKAGES]
    sys.meta_path.insert(0, _ElsewhereFinder())
