"""Where torch_npu and CPU torch differ. Upstream's tests, which pass on the device, rely on each difference."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def saturate(result: Tensor, source: Tensor) -> None:
    """The device casts a float to the nearest 32- or 64-bit integer that there is, and NaN to 0. The CPU's answer to
    a float out of range depends on the processor."""
    if source.is_floating_point() and result.dtype in (torch.int32, torch.int64) and source.layout == torch.strided:
        limits = torch.iinfo(result.dtype)
        source = source if source.dtype == torch.float64 else source.float()
        result.masked_fill_(source >= -float(limits.min), limits.max)
        result.masked_fill_(source <= float(limits.min), limits.min)
        result.masked_fill_(source.isnan(), 0)


def _random_integers(func: Callable[..., Tensor], *args: Any, dtype: Any = None, **kwargs: Any) -> Tensor:
    return func(*args, **kwargs).to(dtype)


def _floor_divide_bools(func: Callable[..., Tensor], left: Any, right: Any) -> Tensor:
    if torch.result_type(left, right) != torch.bool:
        return func(left, right)
    return func(left.to(torch.int8), right).bool()


def _assign_wrapping(func: Callable[..., None], tensor: Tensor, index: Any, value: Any) -> None:
    func(tensor, index, torch.as_tensor(value).to(tensor.dtype))


# What to try once the call itself has failed.
SECOND_TRIES: dict[Any, Callable[..., Any]] = {
    torch.rand: _random_integers,
    torch.randn: _random_integers,
    torch.floor_divide: _floor_divide_bools,
    Tensor.__floordiv__: _floor_divide_bools,
    Tensor.__setitem__: _assign_wrapping,
}
