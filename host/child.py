"""Gives the NPU to a new Python process that a script started, once it imports torch or Triton.

Every such process runs this at its start, so it imports little.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from host import packages
from host.processes import semaphores

_TRIGGERS = ("torch", "torch_npu", "triton")


class _FirstImport:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _TRIGGERS:
            return None
        spec = PathFinder.find_spec(name) or ModuleSpec(name, None)
        spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        """The importer gets whatever has this name afterwards."""
        del sys.modules[module.__name__]
        uninstall()
        from host import entry

        entry.attach_to_parent()
        __import__(module.__name__)


def install() -> None:
    if semaphores.VARIABLE in os.environ:
        semaphores.install(os.environ[semaphores.VARIABLE])
    sys.meta_path.insert(0, _FirstImport())
    packages.activate_inherited()


def uninstall() -> None:
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, _FirstImport)]
