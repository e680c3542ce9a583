"""The way into the host: `preload` once in a process, then `run` or `attach` once, there or in a fork of it.

The imports are inside the functions, since NumPy and torch read their settings when they are first imported.
"""

import gc
import importlib.util
import os
from typing import TYPE_CHECKING

from host.protocol import Assignment, CompileService, Sink

if TYPE_CHECKING:
    from host.session import Session


def preload() -> None:
    """Imports and patches all that does not depend on the job. Starts no thread."""
    # NumPy's BLAS starts its threads on import.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Torch's idle threads would otherwise spin on the cores that the simulator is about to use.
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    from host import job  # noqa: F401
    from host.jit.patches import patch_triton
    from host.suite.runner import warm_up_pytest

    patch_triton()
    if _has_torch():
        from host.device import backend

        backend.install()
        # It imports torch_npu, so it comes after the device.
        importlib.import_module("triton.runtime.libentry")
    warm_up_pytest()
    # Else each collection in a job would walk, and so copy, all of torch's objects.
    gc.freeze()


def attach(assignment: Assignment, compiler: CompileService, sink: Sink) -> "Session":
    """From here on, this process's kernels are compiled by `compiler`, and their results go to `sink`."""
    from host.imports import hide_our_packages
    from host.jit.patches import attach_triton
    from host.session import Session

    session = Session(assignment, compiler, sink)
    attach_triton(session)
    if _has_torch():
        from host.device import backend

        backend.attach(session)
    # Libraries such as Liger would otherwise ask CANN.
    os.environ["ASCEND_UB_CAPACITY_BITS"] = str(assignment.target.ub_bytes * 8)
    hide_our_packages()
    return session


def run(assignment: Assignment, compiler: CompileService, sink: Sink) -> None:
    """Does a whole job. It takes over the process: its import path, environment and streams."""
    from host.job import run_job

    run_job(attach(assignment, compiler, sink))


def _has_torch() -> bool:
    return importlib.util.find_spec("torch") is not None
