"""torch_npu's operators that kernels are compared with, in plain torch. They compute in float32.

Their names, and the names, order and defaults of their arguments, are those of Ascend/op-plugin's schemas.
"""

from collections.abc import Callable
from typing import Any

import torch

from host.torch_npu.operators import attention, layers, quantization

_library = torch.library.Library("npu", "FRAGMENT")  # type: ignore[no-untyped-call]


def register() -> dict[str, Callable[..., Any]]:
    """Puts them in `torch.ops.npu`, and returns them by name."""
    members = (member for module in (attention, layers, quantization) for member in vars(module).items())
    functions = {name: function for name, function in members if name.startswith("npu_")}
    for name, function in functions.items():
        _library.define(torch.library.infer_schema(function, mutates_args=(), op_name=name))  # type: ignore[no-untyped-call]
        _library.impl(name, _without_autocast(function), "CompositeImplicitAutograd")  # type: ignore[no-untyped-call]
    return {name: getattr(torch.ops.npu, name) for name in functions}


def _without_autocast(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: object, **kwargs: object) -> Any:
        with torch.autocast("npu", enabled=False):
            return function(*args, **kwargs)

    return call
