"""Matrix products of 16-bit floats, which the device sums in float32.

So does CPU torch, but on a processor without instructions for those types it is then dozens of times slower.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

PRODUCTS = {
    *(getattr(owner, name) for owner in (torch, Tensor) for name in ("matmul", "mm", "bmm", "addmm", "baddbmm")),
    *(Tensor.__matmul__, torch.einsum, torch.nn.functional.linear),
}
_NARROW = ({torch.float16}, {torch.bfloat16})


def multiply(func: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    types = {each.dtype for each in args if isinstance(each, Tensor)}
    # Torch has its own rules for mixed types, for `out`, `out_dtype` and under autocast.
    has_named_tensor = any(isinstance(each, Tensor) for each in kwargs.values())
    has_dtype = any(isinstance(each, torch.dtype) for each in (*args, *kwargs.values()))
    if types not in _NARROW or has_named_tensor or has_dtype or torch.is_autocast_enabled("cpu"):
        return func(*args, **kwargs)
    return func(*(each.float() if isinstance(each, Tensor) else each for each in args), **kwargs).to(*types)
