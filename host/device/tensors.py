"""Makes CPU tensors pass for tensors on "npu". A tensor is on the device if its storage is, so views follow."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode, redispatch_function
from torch.utils import _device

from host.device.lenient import SECOND_TRIES, saturate
from host.device.products import PRODUCTS, multiply
from host.device.storages import device_storages

Function = Callable[..., Any]
Arguments = Sequence[Any]
Keywords = dict[str, Any]

device_types = {"npu"}
"""torch_npu.contrib.transfer_to_npu adds "cuda"."""
_storage_of = torch._C.TensorBase.untyped_storage
_EMPTY = {torch.empty, torch.empty_like, torch.empty_strided, torch.empty_permuted}
_EMPTY |= {Tensor.new_empty, Tensor.new_empty_strided}
_CONVERSIONS = {torch.as_tensor, torch.asarray}


def npu_device() -> torch.device:
    return torch.device("npu", 0)


def _storage(tensor: Tensor) -> Any:
    """Sparse tensors and functorch's wrappers have none."""
    return _storage_of(tensor) if torch._C._has_storage(tensor) else None


def is_on_device(tensor: Tensor) -> bool:
    with torch._C.DisableTorchFunction():
        return _storage(tensor) in device_storages


def place(tensor: Tensor, on_device: bool = True) -> Tensor:
    with torch._C.DisableTorchFunction():
        storage = _storage(tensor)
    if storage is not None:
        (device_storages.add if on_device else device_storages.discard)(storage)
    return tensor


def names_device(device: Any) -> bool:
    """Whether a `device` argument means ours. A bare index means the accelerator."""
    return isinstance(device, int) or torch.device(device).type in device_types


def to_device(tensor: Tensor, device: object = None, non_blocking: bool = False, **options: Any) -> Tensor:
    return tensor.to(npu_device(), **options)


def saved_location(storage: Any) -> str | None:
    return str(npu_device()) if storage in device_storages else None


def restore_location(storage: Any, location: str) -> Any:
    if location.partition(":")[0] not in device_types:
        return None
    device_storages.add(storage)
    return storage


def _tensors(values: Any) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple) and value and not isinstance(value[0], float):
            yield from (item for item in value if isinstance(item, Tensor))


def _call(func: Function, args: Arguments, kwargs: Keywords, on_device: bool = False) -> Any:
    if func in PRODUCTS and any(map(is_on_device, _tensors(args))):
        return multiply(func, args, kwargs)
    try:
        return func(*args, **kwargs)
    except RuntimeError:
        if func not in SECOND_TRIES or not (on_device or any(map(is_on_device, _tensors(args)))):
            raise
    return SECOND_TRIES[func](func, *args, **kwargs)


def _move(source: Tensor, result: Tensor, on_device: bool) -> Tensor:
    """Crossing between host and device copies, even where CPU torch would return the same memory."""
    if is_on_device(source) != on_device and _storage(result) is _storage(source):
        result = result.clone()
    return place(result, on_device)


def _cast(func: Function, args: Arguments, kwargs: Keywords) -> Any:
    result = func(*args, **kwargs)
    if isinstance(result, Tensor) and is_on_device(args[0]):
        saturate(place(result), args[0])
    return result


def _to(func: Function, args: Arguments, kwargs: Keywords) -> Any:
    tensor, *rest = args
    where = rest[0] if rest else kwargs.get("device", kwargs.get("other"))
    if isinstance(where, Tensor):
        on_device = is_on_device(where)
    elif where is None or isinstance(where, torch.dtype):
        on_device = is_on_device(tensor)
    elif on_device := names_device(where):
        rest, kwargs = (["cpu", *rest[1:]], kwargs) if rest else (rest, kwargs | {"device": "cpu"})
    return _move(tensor, _cast(func, [tensor, *rest], kwargs), on_device)


def _repr(func: Function, args: Arguments, kwargs: Keywords) -> str:
    text: str = func(*args, **kwargs)
    return f"{text[:-1]}, device='npu:0')" if is_on_device(args[0]) else text


def _grad(func: Function, args: Arguments, kwargs: Keywords) -> Tensor | None:
    grad = func(*args)
    return None if grad is None else place(grad, is_on_device(args[0]))


def _getter(name: str) -> Any:
    return getattr(Tensor, name).__get__


def _answer_on_device(answer: Callable[[], object]) -> Callable[[Function, Arguments, Keywords], object]:
    return lambda func, args, kwargs: answer() if is_on_device(args[0]) else func(*args, **kwargs)


def _unchanged(func: Function, args: Arguments, kwargs: Keywords) -> Any:
    return func(*args, **kwargs)


_SPECIAL: dict[Any, Callable[[Function, Arguments, Keywords], Any]] = {
    Tensor.to: _to,
    Tensor.type_as: _to,
    **dict.fromkeys([Tensor.int, Tensor.long, Tensor.type], _cast),
    Tensor.cpu: lambda func, args, kwargs: _move(args[0], func(*args, **kwargs), on_device=False),
    Tensor.pin_memory: lambda func, args, kwargs: args[0].clone(),
    Tensor.__repr__: _repr,
    Tensor.get_device: _answer_on_device(lambda: 0),
    _getter("device"): _answer_on_device(npu_device),
    _getter("is_cpu"): _answer_on_device(lambda: False),
    _getter("grad"): _grad,
    torch.device: _unchanged,
    torch._C._nn._parse_to: _unchanged,
}
_BACKWARD = {Tensor.backward, torch.autograd.backward, torch.autograd.grad}


class DeviceMode(TorchFunctionMode):
    """Sees every torch call. While it handles one, torch has it switched off."""

    backward_on_device = False
    poisons = True

    def __torch_function__(
        self, func: Function, types: Any, args: Arguments = (), kwargs: Keywords | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if special := _SPECIAL.get(func):
            return special(func, args, kwargs)
        device = kwargs.get("device")
        if device is None and _device.CURRENT_DEVICE is not None and func in _device._device_constructors():
            device = _device.CURRENT_DEVICE
        if kwargs.get("pin_memory"):
            kwargs = kwargs | {"pin_memory": False}

        if device is not None:
            result = self._create(func, args, kwargs, device)
        else:
            result = self._backward(func, types, args, kwargs) if func in _BACKWARD else _call(func, args, kwargs)
            if isinstance(result, Tensor | tuple | list):
                self._follow_inputs(result, [*args, *kwargs.values()])
        if func in _EMPTY and self.poisons:
            _poison(result)
        return result

    @staticmethod
    def _create(func: Function, args: Arguments, kwargs: Keywords, device: Any) -> Any:
        on_device = names_device(device)
        result = _call(func, args, kwargs | {"device": "cpu" if on_device else device}, on_device)
        if not isinstance(result, Tensor):
            return result
        if func in _CONVERSIONS and args:
            if isinstance(args[0], Tensor):
                return _move(args[0], result, on_device)
            if on_device:  # it may share a NumPy array's memory
                result = result.clone()
        return place(result, on_device)

    @staticmethod
    def _follow_inputs(result: Any, inputs: Arguments) -> None:
        """A result is on the device if an input is, unless it is a host input's memory, as after `copy_`."""
        storages = [_storage(tensor) for tensor in _tensors(inputs)]
        if any(storage in device_storages for storage in storages):
            for tensor in _tensors([result]):
                storage = _storage(tensor)
                if storage is not None and storage not in storages:
                    device_storages.add(storage)

    def _backward(self, func: Function, types: Any, args: Arguments, kwargs: Keywords) -> Any:
        """Stays switched on, because custom backward functions are the user's code."""
        outer = DeviceMode.backward_on_device
        DeviceMode.backward_on_device = any(map(is_on_device, _tensors(args[:1])))
        try:
            with self:
                return redispatch_function(func, types, args, kwargs)  # type: ignore[no-untyped-call]
        finally:
            DeviceMode.backward_on_device = outer


def _poison(tensor: Tensor) -> None:
    """Set every bit: NaN or -1 on every run, so an element that a kernel forgot does not pass by luck."""
    if not tensor.is_meta and (storage := _storage(tensor)) is not None:
        storage.fill_(1 if tensor.dtype == torch.bool else 0xFF)
