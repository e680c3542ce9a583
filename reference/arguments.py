"""Gives each level of IR the arguments that it expects: the caller's, and those that the launcher would add."""

import math
from typing import Any

import numpy as np

from npubolt.models.execution import Tensor, Value
from reference.core import Core, Run
from reference.decoded import DecodedModule, Entry, Parameter
from reference.dialects.memref import new_buffer
from reference.errors import Fault, Unsupported
from reference.memory import Storage, View
from reference.steps import Step
from reference.team import Team
from reference.types import FLOAT64, FLOATS, INT64, Shaped


class Arguments:
    def __init__(self, module: DecodedModule, state: Run) -> None:
        self._module = module
        self._state = state
        self._buffers: dict[str, View] = {}
        self._tiling_values: list[Any] = []
        self.tiling_key: int | None = None
        if tiling := module.tiling:
            self._tiling_values = self._on_host(tiling.function, self.of(tiling))
            if self._tiling_values:
                self.tiling_key = int(self._tiling_values[0])
            elif "tiling_key" in self._buffers:
                self.tiling_key = self._buffers["tiling_key"].read().item()

    def of(self, entry: Entry) -> list[Any]:
        """All but the grid and the program's place in it, which end a Triton kernel's arguments."""
        given = list(self._state.launch.arguments)
        wanted = sum(parameter.role == "user" for parameter in entry.parameters)
        # The caller also has a tensor for each result, which becomes an argument only on the way down.
        spare = (3, 6) if entry.from_triton and entry.function.name != "tt.func" else range(-entry.results, 1)
        if wanted - len(given) not in spare:
            raise Fault("bad-launch", f"{entry.kernel} takes {wanted} arguments here, but the launch has {len(given)}.")
        tiling = list(self._tiling_values)
        values = []
        for parameter in entry.parameters:
            if parameter.role.startswith("tiling") and parameter.type.element == "i64" and not parameter.type.buffer:
                values.append(tiling.pop(0))
            elif parameter.role != "user":
                values.append(self._supplied(parameter))
            elif given:
                values.append(self._value(parameter.type, given.pop(0)))
        return values

    def _value(self, kind: Shaped, argument: Value) -> Any:
        launch = self._state.launch
        if kind.buffer or kind.is_tensor:
            if not isinstance(argument, Tensor):  # an address that the script took from a tensor
                return launch.view_at(int(argument), kind.dtype, kind.sizes([0] * len(kind.shape)))
            # Triton's pointers are buffers of rank 1, whatever the tensor's.
            rank = len(kind.shape)
            actual = argument.shape if len(argument.shape) == rank else [math.prod(argument.shape)] * rank
            shape = [size if static is None else static for size, static in zip(actual, kind.shape, strict=True)]
            return launch.view(argument, kind.dtype, shape)
        if isinstance(argument, Tensor):
            return np.array(launch.pointer(argument))
        if kind.dtype not in FLOATS:
            return np.array(int(argument) % 2**64, np.uint64).astype(kind.dtype)
        with np.errstate(over="ignore"):
            return np.array(float(argument)).astype(kind.dtype).astype(FLOAT64 if self._state.widen else kind.dtype)

    def _supplied(self, parameter: Parameter) -> Any:
        role, kind = parameter.role, parameter.type
        if role == "ffts_base_address":
            return np.array(0)
        if role in self._buffers:
            return self._buffers[role]
        if role == "workspace":
            size = self._workspace_bytes()
            buffer = View("the workspace", Storage.allocate(size), kind.dtype, 0, 0, (size,), (1,))
        elif role in ("sync_block_lock", "sub_workspace"):
            buffer = new_buffer(kind.dtype, [0])
        elif role in ("tiling_key", "tiling_struct"):
            buffer = new_buffer(INT64, kind.sizes())
        else:
            raise Unsupported(f"a kernel that takes {role.replace('_', ' ')} from the host")
        return self._buffers.setdefault(role, buffer)

    def _workspace_bytes(self) -> int:
        module = self._module
        name = f"{module.kernel}_infer_workspace_shape_function"
        if not module.has(name):
            return 0
        if module.symbol(name).body.arguments:
            raise Unsupported("a kernel whose workspace size is not a constant")
        return int(self._on_host(module.symbol(name), [])[0]) * math.prod(self._state.launch.grid)

    def _on_host(self, function: Step, arguments: list[Any]) -> list[Any]:
        with np.errstate(all="ignore"):
            return Core(self._state, 0, (0, 0, 0), Team(1)).call(function, arguments)
