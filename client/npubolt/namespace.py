"""Loads the server's packages below `_npubolt`, for a process that also runs a user's code.

They have plain names such as `compiler` and `reference`, which kernel repositories use too. Loaded this way they take
none of those names, and stay importable for whatever looks a function's module up, as torch.compile and pickle do.
"""

import builtins
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

PACKAGES = frozenset({"app", "compiler", "host", "migrations", "reference", "simulator", "store", "worker"})
_CLIENT = Path(__file__).resolve().parents[1]
ROOT = _CLIENT.parent if _CLIENT.name == "client" else _CLIENT
"""The folder that holds them: a checkout, or site-packages."""
_PARENT = "_npubolt"


def load(name: str) -> ModuleType:
    """Imports any module; one of the server's, and all of the server's that it imports, below `_npubolt`."""
    if _PARENT not in sys.modules:
        parent = ModuleSpec(_PARENT, None, is_package=True)
        parent.submodule_search_locations = [str(ROOT)]
        sys.modules[_PARENT] = module_from_spec(parent)
        sys.meta_path.insert(0, _Finder())
    return import_module(f"{_PARENT}.{name}" if name.partition(".")[0] in PACKAGES else name)


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0) -> Any:
    package = name.partition(".")[0]
    if level or package not in PACKAGES:
        return builtins.__import__(name, globals, locals, fromlist, level)
    module = builtins.__import__(f"{_PARENT}.{name}", globals, locals, fromlist)
    return module if fromlist else getattr(module, package)


_BUILTINS = vars(builtins) | {"__import__": _import}


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _BUILTINS
        super().exec_module(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        parent, _, last = name.rpartition(".")
        if parent == _PARENT:  # by its path, since a sandbox may not list the folder
            spec = spec_from_file_location(name, ROOT / last / "__init__.py")
        else:
            spec = PathFinder.find_spec(name, path) if name.startswith(f"{_PARENT}.") else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec
