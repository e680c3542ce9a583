"""Calls that torch_npu accepts and CPU torch refuses. Upstream's tests, which pass on the device, make each."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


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
