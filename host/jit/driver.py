"""The Triton driver that hands launches to the job's executor."""

import operator
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.runtime.jit import TensorWrapper

from host.compilations import CompiledKernel
from host.described.tensors import DescribedTensor
from host.device.storages import device_storages
from host.executors.protocol import Call
from host.launcher import Launcher
from host.session import Session
from npubolt.models.capabilities import Target
from npubolt.models.execution import Tensor, Value


class Utils:
    """Answers what triton-ascend's NPUUtils asks CANN."""

    def __init__(self, target: Target) -> None:
        self._target = target

    def load_binary(self, name: str, kernel: CompiledKernel, shared: int, device: int) -> tuple[Any, Any, int, int]:
        return kernel, kernel, 0, 0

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


class _Stub:
    """What Triton calls to launch one compiled kernel."""

    def __init__(self, launcher: Launcher, src: Any, metadata: Any) -> None:
        self._launcher = launcher
        self._kernel = src.name
        self._names = [name if isinstance(name, str) else src.fn.arg_names[name] for name in src.signature]
        self._types = list(src.signature.values())
        # None, and integers that equal 1, are passed to the launcher but compiled into the kernel.
        self._constants = set(src.constants)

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
        if len(arguments) != len(self._names):
            raise TypeError(f"{self._kernel} takes {', '.join(self._names)}, but got {len(arguments)} arguments")
        grid = (operator.index(x), operator.index(y), operator.index(z))
        named = zip(self._names, self._types, arguments, strict=True)
        values = [_value(name, kind, argument) for name, kind, argument in named if name not in self._constants]
        # Held for the launch, so that none is freed under the kernel.
        storages = list(device_storages) if kernel.uses_raw_addresses else []
        reachable = [Tensor("another tensor", s.data_ptr(), s.data_ptr(), s.nbytes(), 1) for s in storages]
        if enter_hook:
            enter_hook(launch_metadata)
        self._launcher.launch(Call(kernel, grid, values, reachable))
        if exit_hook:
            exit_hook(launch_metadata)


def _value(name: str, kind: str, argument: Any) -> Value:
    """A kernel that was compiled ahead may be given anything."""
    if isinstance(argument, int) or (isinstance(argument, float) and kind.startswith(("fp", "bf"))):
        return argument
    if isinstance(argument, float) or not kind.startswith("*"):
        raise TypeError(f"{name} was compiled as {kind}, and cannot be a {type(argument).__name__}")
    if isinstance(argument, DescribedTensor):
        return argument.tensor()
    tensor = argument.base if isinstance(argument, TensorWrapper) else argument
    if not hasattr(tensor, "untyped_storage"):
        raise TypeError(f"{name} must be a torch tensor or a Python number, not {type(tensor).__name__}")
    storage = tensor.untyped_storage()
    place = tensor.data_ptr(), storage.data_ptr(), storage.nbytes()
    dtype = str(tensor.dtype).removeprefix("torch.") if tensor is argument else None  # else it was reinterpreted
    dtype = dtype if dtype in np.sctypeDict else None
    return Tensor(name, *place, tensor.element_size(), tuple(tensor.shape), tensor.stride(), dtype)


class Driver(DriverBase):  # type: ignore[misc]
    def __init__(self, session: Session) -> None:
        self.utils = Utils(session.target)
        self.launcher_cls = partial(_Stub, session.launcher)
        self._stopwatch = session.stopwatch

    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> Any:
        return GPUTarget("npu", self.utils.get_arch(), 0)

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: object) -> None:
        self.get_device_interface().set_device(device)

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_device_interface(self) -> Any:
        return sys.modules["torch"].npu

    def get_benchmarker(self) -> Callable[..., Sequence[float]]:
        return lambda kernel_call, quantiles: [self._stopwatch.measure(kernel_call)] * len(quantiles)
