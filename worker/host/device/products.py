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


def multiply(func: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    given = [*(each for each in args if not isinstance(each, Tensor)), *kwargs.values()]
    types = {each.dtype for each in args if isinstance(each, Tensor)}
    # Torch has its own rules for mixed types, for `out`, `out_dtype` and under autocast.
    is_plain = not torch.is_autocast_enabled("cpu") and not any(
        isinstance(each, Tensor | torch.dtype) for each in given
    )
    if not is_plain or types not in ({torch.float16}, {torch.bfloat16}):
        return func(*args, **kwargs)
    return func(*(each.float() if isinstance(each, Tensor) else each for each in args), **kwargs).to(*types)
