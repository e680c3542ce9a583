"""Puts the packages that were installed for a job before those that came with the service."""

import os
import site
import sys
from pathlib import Path

VARIABLE = "_NPUBOLT_PACKAGES"


def activate(folder: Path) -> None:
    """Runs the folder's .pth files, which are the packages' own code."""
    os.environ.update({VARIABLE: str(folder), "PATH": f"{folder}/bin:{os.environ.get('PATH', os.defpath)}"})
    sys.path.insert(0, str(folder))
    site.addsitedir(str(folder))


def activate_inherited() -> None:
    """A new process has the folder on its PYTHONPATH, where Python looks for no .pth files."""
    if folder := os.environ.get(VARIABLE):
        site.addsitedir(folder)
