"""Importing this makes "cuda" mean "npu"."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import torch
from torch.utils._device import DeviceContext, _device_constructors

from host.torch_npu import npu

_DEVICE_KEYWORDS = ("device", "device_type", "map_location")


def _as_npu(device: Any) -> Any:
    if isinstance(device, torch.device):
        return torch.device("npu", device.index) if device.type == "cuda" else device
    return device.replace("cuda", "npu") if isinstance(device, str) and device.partition(":")[0] == "cuda" else device


def _redirected(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def redirected(*args: Any, **kwargs: Any) -> Any:
        devices = {name: _as_npu(kwargs[name]) for name in _DEVICE_KEYWORDS if name in kwargs}
        return function(*map(_as_npu, args), **kwargs | devices)

    return redirected


def _transfer() -> None:
    # Asked for first, since it keeps the functions as they are now, and default devices go by those.
    factories = {function.__name__ for function in _device_constructors()} & set(vars(torch))
    like = {name for name in vars(torch) if name.endswith("_like") and not name.startswith("_")}
    takers: list[tuple[Any, set[str]]] = [
        (torch, factories | like | {"normal", "load", "set_default_device", "get_device_module"}),
        (torch.Tensor, {"to", *(name for name in dir(torch.Tensor) if name.startswith("new_"))}),
        (torch.nn.Module, {"to", "to_empty"}),
        (torch.autocast, {"__init__"}),
        (DeviceContext, {"__init__"}),
    ]
    for owner, names in takers:
        for name in names:
            setattr(owner, name, _redirected(getattr(owner, name)))
    for owner, name in [(torch.Tensor, "cuda"), (torch.Tensor, "is_cuda"), (torch.nn.Module, "cuda")]:
        setattr(owner, name, getattr(owner, name.replace("cuda", "npu")))
    vars(torch.cuda).update({name: getattr(npu, name) for name in npu.__all__}, CUDAGraph=npu.NPUGraph)
    vars(torch)["Generator"] = _Generator


class _AnyGenerator(type(torch.Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch._C.Generator)


class _Generator(torch.Generator, metaclass=_AnyGenerator):
    def __new__(cls, device: Any = "cpu") -> "_Generator":
        return torch._C.Generator(_as_npu(device))  # type: ignore[return-value]


_transfer()
