"""Every change that the host side makes to torch, and for its sake to threads, each with its reason.

tests/host/inside/check_torch.py fails when the code that they rely on changes.
"""

import threading
from typing import Any

import torch
from torch.autograd.function import BackwardCFunction

from host.device import modules, tensors
from host.device.tensors import DeviceMode
from host.session import Session


def patch_torch() -> None:
    """CPU torch knows no "npu". Do what importing torch_npu does, and send the device's work to the CPU."""
    _register_the_device()
    _see_every_thread()
    _place_gradients()
    _redirect_what_the_mode_cannot_see()


def attach_torch(session: Session) -> None:
    modules.attach(session)
    DeviceMode.poisons = not session.settings.compile_only
    torch.set_num_threads(session.assignment.threads)


def _register_the_device() -> None:
    torch.utils.backend_registration._setup_privateuseone_for_python_backend("npu", modules.install())
    # Those that torch has just generated ask C++, which sees CPU tensors.
    torch.Tensor.npu = tensors.to_device  # type: ignore[attr-defined]
    torch.Tensor.is_npu = property(tensors.is_on_device)  # type: ignore[attr-defined]
    torch.Tensor.record_stream = lambda self, stream: None  # type: ignore[method-assign, assignment]
    # Ahead of torch's own handlers, which would crash in allocating on a device that has no memory.
    torch.serialization.register_package(0, tensors.saved_location, tensors.restore_location)
    DeviceMode().__enter__()  # type: ignore[no-untyped-call]


def _see_every_thread() -> None:
    """A torch function mode holds only in the thread that entered it."""
    bootstrap = threading.Thread._bootstrap_inner  # type: ignore[attr-defined]

    def bootstrap_on_device(self: threading.Thread) -> None:
        with DeviceMode():
            bootstrap(self)

    threading.Thread._bootstrap_inner = bootstrap_on_device  # type: ignore[attr-defined]


def _place_gradients() -> None:
    """What torch's own operations hand to a custom backward function is made in C++, unseen by the mode."""
    apply = BackwardCFunction.apply

    def apply_on_device(self: Any, *gradients: Any) -> Any:
        for gradient in gradients:
            if DeviceMode.backward_on_device and isinstance(gradient, torch.Tensor):
                tensors.place(gradient)
        return apply(self, *gradients)  # type: ignore[no-untyped-call]

    BackwardCFunction.apply = apply_on_device  # type: ignore[method-assign]


def _redirect_what_the_mode_cannot_see() -> None:
    """Generators, autocast and torch.accelerator name a device without calling a torch function."""

    class AnyGenerator(type(torch.Generator)):  # type: ignore[misc]
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, torch._C.Generator)

    class Generator(torch.Generator, metaclass=AnyGenerator):
        def __new__(cls, device: Any = "cpu") -> "Generator":
            return super().__new__(cls, "cpu" if tensors.names_device(device) else device)  # type: ignore[call-arg]

    start_autocast = torch.autocast.__init__

    def autocast_on_cpu(self: Any, device_type: str, dtype: Any = None, *args: Any, **kwargs: Any) -> None:
        if tensors.names_device(device_type):
            device_type, dtype = "cpu", dtype or torch.float16
        start_autocast(self, device_type, dtype, *args, **kwargs)

    torch.Generator = Generator  # type: ignore[misc]
    torch.autocast.__init__ = autocast_on_cpu  # type: ignore[method-assign]
    torch.accelerator.synchronize = torch.get_device_module("npu").synchronize
