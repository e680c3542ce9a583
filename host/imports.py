"""Keeps the service's own packages out of the script's sight, so that a user's compiler.py is theirs."""

import sys
import sysconfig
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

import npubolt
from npubolt.namespace import PACKAGES, ROOT

_CLIENT = Path(npubolt.__file__).resolve().parent
_OUR_FOLDERS = (f"{_CLIENT}/", *(f"{ROOT}/{package}/" for package in PACKAGES))
SITE_PACKAGES = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}


def added_folders() -> list[str]:
    """Those on the import path that are neither Python's own nor ours."""
    own = (sysconfig.get_path("stdlib").rpartition("/")[0], *SITE_PACKAGES)
    return [each for each in sys.path if not each.startswith(own) and Path(each) not in (ROOT, _CLIENT.parent)]


def is_ours(filename: str) -> bool:
    return filename.startswith(_OUR_FOLDERS)


class _ElsewhereFinder:
    """Looks for the names of the server's packages everywhere but where those are."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in PACKAGES:
            return None
        spec = PathFinder.find_spec(name, [folder for folder in sys.path if Path(folder).resolve() != ROOT])
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec


def hide_our_packages() -> None:
    """They run under other names (see npubolt.namespace). Even a folder without __init__.py must win over them."""
    sys.meta_path.insert(0, _ElsewhereFinder())
