"""Does to torch what importing torch_npu does on a machine with a device."""

import ctypes
import importlib
import os
import warnings

import torch
from torch.utils import backend_registration

from host.device import build, importing
from host.device.patches import patch_torch
from host.session import Session

_callbacks: list[object] = []
"""The C++ keeps only their addresses."""


def install() -> None:
    backend_registration.rename_privateuse1_backend("npu")
    torch.ops.load_library(str(build.library()))  # type: ignore[no-untyped-call]
    importing.install()
    torch._register_device_module("npu", importlib.import_module("torch_npu.npu"))  # type: ignore[no-untyped-call]
    backend_registration.generate_methods_for_privateuse1_backend(for_storage=True)
    patch_torch()
    _warm_up()


def attach(session: Session) -> None:
    from host.torch_npu import _job

    _job.attach(session)
    clock = ctypes.CFUNCTYPE(ctypes.c_int64)(session.stopwatch.now_ns)
    interval = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64)(session.stopwatch.milliseconds)
    _callbacks[:] = clock, interval
    addresses = (ctypes.cast(callback, ctypes.c_void_p).value for callback in (clock, interval))
    # A job that only compiles may make tensors too large to touch.
    torch.ops.npubolt.attach(session.assignment.memory_bytes, not session.settings.compile_only, *addresses)
    torch.set_num_threads(session.assignment.threads)
    # A fork has none of OpenMP's threads, and would wait for them.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
    # Backward passes stay in the calling thread, so that findings get their lines and a script can still fork.
    torch.autograd.set_multithreading_enabled(False)


def _warm_up() -> None:
    """Has torch do its lazy imports once, and not in every job. This is too small to start its threads."""
    tensor = torch.ones(2, device="npu")
    torch.testing.assert_close(tensor, tensor)
    with warnings.catch_warnings(action="ignore"):
        repr(tensor)
