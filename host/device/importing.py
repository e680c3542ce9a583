"""Makes `host.torch_npu` the `torch_npu` that scripts import, and whose version they ask for."""

import importlib.metadata
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

_NAME = "torch_npu"
_HOST = __name__.rsplit(".", 2)[0]


class _Distribution(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        version = import_module(_NAME).__version__
        return f"Metadata-Version: 2.1\nName: {_NAME}\nVersion: {version}\n" if filename == "METADATA" else None

    def locate_file(self, path: object) -> Path:
        return Path(__file__).parents[1] / str(path)


class _Finder(importlib.metadata.DistributionFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] == _NAME and find_spec(f"{_HOST}.{name}"):
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(f"{_HOST}.{module.__name__}")

    def find_distributions(
        self, context: importlib.metadata.DistributionFinder.Context | None = None
    ) -> Iterator[_Distribution]:
        if context is None or (context.name or _NAME).lower().replace("-", "_") == _NAME:
            yield _Distribution()


def install() -> None:
    sys.meta_path.insert(0, _Finder())
