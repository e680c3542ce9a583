"""The `torch_npu` package that scripts import. What it lacks, it refuses by name."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import torch

from host.device import operators, profiler, runtime, tensors
from host.errors import unsupported
from host.session import Session

_TRANSFER = "torch_npu.contrib.transfer_to_npu"


def _lacks(name: str) -> str:
    return f"npubolt's stand-in for torch_npu has no {name}. Use plain torch operations in its place."


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if self.__name__ == "torch_npu" and name.startswith("npu_"):
            # Libraries import operators that they may never call.
            def operator(*args: object, **kwargs: object) -> None:
                raise unsupported(NotImplementedError, _lacks(f"torch_npu.{name}"))

            return operator
        raise unsupported(AttributeError, _lacks(f"{self.__name__}.{name}"))


class _Submodules:
    """Imports what is not in `sys.modules` already."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name == _TRANSFER:
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        if name.startswith("torch_npu."):
            raise unsupported(ImportError, _lacks(name))
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        """Importing transfer_to_npu makes "cuda" mean "npu"."""
        tensors.device_types.add("cuda")
        vars(torch.cuda).update(
            {name: value for name, value in vars(sys.modules["torch_npu.npu"]).items() if callable(value)}
        )
        for owner, name in [(torch.Tensor, "cuda"), (torch.Tensor, "is_cuda"), (torch.nn.Module, "cuda")]:
            setattr(owner, name, getattr(owner, name.replace("cuda", "npu")))


def _autocast(enabled: bool = True, dtype: torch.dtype = torch.float16) -> torch.autocast:
    return torch.autocast("npu", dtype, enabled)


def _module(name: str, members: dict[str, Any]) -> ModuleType:
    module = sys.modules[name] = _Module(name)
    vars(module).update(members, __path__=[], __spec__=ModuleSpec(name, None, is_package=True))
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
    return module


def attach(session: Session) -> None:
    functions = runtime.attach(session)
    for name in ("torch_npu.npu", "torch_npu.npu.utils"):
        vars(sys.modules[name]).update(functions)
    vars(sys.modules["torch_npu.profiler"])["profile"] = partial(profiler.Profile, session)


def install() -> ModuleType:
    """Returns the module that is both `torch_npu.npu` and `torch.npu`."""
    _module("torch_npu", operators.FUNCTIONS | {"__version__": torch.__version__.partition("+")[0]})
    npu = _module("torch_npu.npu", runtime.FUNCTIONS)
    _module("torch_npu.npu.utils", runtime.FUNCTIONS)
    _module("torch_npu.npu.amp", {"autocast": _autocast})
    _module("torch_npu._C", {"_npu_getCurrentRawStream": lambda device: 0})
    _module("torch_npu.contrib", {})
    _module("torch_npu.profiler", profiler.MEMBERS)
    sys.meta_path.insert(0, _Submodules())
    return npu
