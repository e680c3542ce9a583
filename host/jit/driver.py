"""The Triton driver that hands launches to the job's executor."""

import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import triton.testing
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.runtime.jit import TensorWrapper

from host.compilations import CompiledKernel
from host.described.tensors import DescribedTensor
from host.executors.protocol import Call
from host.host_tensors import out_of_reach
from host.session import Session
from npubolt.models.capabilities import Target
from npubolt.models.execution import Tensor, Value


class Utils:
    """Answers what triton-ascend's NPUUtils asks CANN."""

    def __init__(self, target: Target) -> None:
        self._target = target

    def get_device_properties(self, device: object) -> dict[str, int]:
        return {
            "max_shared_mem": 1,
            "num_aicore": self.get_aicore_num(),
            "num_vectorcore": self.get_aivector_core_num(),
        }

    def get_arch(self) -> str:
        return self._target.name

    def get_aicore_num(self) -> int:
        return self._target.cube_cores

    def get_aivector_core_num(self) -> int:
        return self._target.vector_cores


class Argument(NamedTuple):
    name: str
    kind: str
    """As Triton spells it."""
    value: Any


Flatten = Callable[[Any, Sequence[Any]], Iterable[Argument]]
"""Takes a kernel's source and what its launcher was given, and gives what the compiled kernel takes."""


class _Stub:
    """What Triton calls to launch one compiled kernel."""

    def __init__(self, session: Session, flatten: Flatten, src: Any, metadata: Any) -> None:
        self._session, self._flatten, self._src = session, flatten, src

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: object,
        kernel: CompiledKernel,
        metadata: object,
        launch_metadata: object,
        enter_hook: Callable[[object], None] | None,
        exit_hook: Callable[[object], None] | None,
        *arguments: Any,
    ) -> None:
        if len(arguments) != len(self._src.signature):
            names = (key if isinstance(key, str) else self._src.fn.arg_names[key] for key in self._src.signature)
            raise TypeError(f"{self._src.name} takes {', '.join(names)}, but got {len(arguments)} arguments")
        grid = (operator.index(x), operator.index(y), operator.index(z))
        values = [_value(*argument) for argument in self._flatten(self._src, arguments)]
        if enter_hook:
            enter_hook(launch_metadata)
        launcher = self._session.launcher
        self._session.stream.submit(lambda: launcher.launch(Call(kernel, grid, values, _reachable(kernel))))
        if exit_hook:
            exit_hook(launch_metadata)


def _reachable(kernel: CompiledKernel) -> list[Tensor]:
    """All of the device's memory, for a kernel that reads addresses. Each block is held until the launch ends."""
    torch = sys.modules.get("torch")
    blocks = torch.ops.npubolt.blocks() if torch and kernel.uses_raw_addresses else []
    return [Tensor("another tensor", b.data_ptr(), b.data_ptr(), b.numel(), 1, owner=b) for b in blocks]


def _value(name: str, kind: str, argument: Any) -> Value:
    """A kernel that was compiled ahead may be given anything."""
    if isinstance(argument, int) or (isinstance(argument, float) and kind.startswith(("fp", "bf"))):
        return argument
    if isinstance(argument, float) or not kind.startswith("*"):
        raise TypeError(f"{name} was compiled as {kind}, and cannot be a {type(argument).__name__}")
    if isinstance(argument, DescribedTensor):
        return argument.tensor()
    if not hasattr(argument, "data_ptr"):
        raise TypeError(f"{name} must be a torch tensor or a Python number, not {type(argument).__name__}")
    tensor = argument.base if isinstance(argument, TensorWrapper) else argument
    if not isinstance(tensor, sys.modules["torch"].Tensor):
        return _pointer(name, argument)
    storage = tensor.untyped_storage()
    place = tensor.data_ptr(), storage.data_ptr(), storage.nbytes()
    dtype = str(tensor.dtype).removeprefix("torch.") if tensor is argument else None  # else it was reinterpreted
    dtype = dtype if dtype in np.sctypeDict else None
    value = Tensor(name, *place, tensor.element_size(), tuple(tensor.shape), tensor.stride(), dtype, storage)
    return value if tensor.is_npu else out_of_reach(value)


def _pointer(name: str, argument: Any) -> Tensor:
    """Triton takes any object that has a `dtype` and a `data_ptr()`. Libraries make their own, for negative strides."""
    address, element_bytes = argument.data_ptr(), argument.dtype.itemsize
    if not address:  # of a tensor with no elements
        return Tensor(name, 0, 0, 0, element_bytes, (0,))
    for block in sys.modules["torch"].ops.npubolt.blocks():
        if 0 <= (offset := address - block.data_ptr()) < block.numel():
            shape = tuple(getattr(argument, "shape", [(block.numel() - offset) // element_bytes]))
            strides = tuple(argument.stride()) if hasattr(argument, "stride") else None
            return Tensor(name, address, block.data_ptr(), block.numel(), element_bytes, shape, strides, owner=block)
    return out_of_reach(Tensor(name, address, address, 0, element_bytes))


class Driver(DriverBase):  # type: ignore[misc]
    def __init__(self, session: Session, utils: type[Utils], flatten: Flatten) -> None:
        self.utils = utils(session.target)
        self.launcher_cls = partial(_Stub, session, flatten)

    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> Any:
        return GPUTarget("npu", self.utils.get_arch(), 0)

    def get_current_device(self) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return sys.modules["torch"].device("npu", 0)

    def set_current_device(self, device: object) -> None:
        self.get_device_interface().set_device(device)

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_device_interface(self) -> Any:
        return sys.modules["torch"].npu

    def get_benchmarker(self) -> Any:
        return triton.testing.do_bench
