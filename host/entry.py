"""The way into the host: `preload` once in a process, then `run` or `attach` once, there or in a fork of it.

The imports are inside the functions, since NumPy and torch read their settings when they are first imported.
"""

import atexit
import gc
import importlib.util
import multiprocessing.util
import os
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compiler.toolchains.toolchain import FrontEnd
from host.processes import relay
from host.protocol import Assignment, CompileService, Sink

if TYPE_CHECKING:
    from host.session import Session


def preload(front_end: FrontEnd) -> None:
    """Imports and patches all that does not depend on the job. Starts no thread."""
    # NumPy's BLAS starts its threads on import.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Torch's idle threads would otherwise spin on the cores that the simulator is about to use.
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    front_end.activate()
    from host import job  # noqa: F401
    from host.jit.adapter import adapter_of
    from host.suite.runner import warm_up_pytest

    adapter = adapter_of(front_end)
    adapter.patch()
    if _has_torch():
        from host.device import backend

        backend.install()
        adapter.patch_for_torch()
    warm_up_pytest()
    # Else each collection in a job would walk, and so copy, all of torch's objects.
    gc.freeze()


def attach(assignment: Assignment, compiler: CompileService, sink: Sink) -> "Session":
    """From here on, kernels of this process and its children are compiled by `compiler` and reported to `sink`."""
    pipes = Path(tempfile.mkdtemp(prefix="npubolt-"))
    owner = os.getpid()
    atexit.register(lambda: shutil.rmtree(pipes, ignore_errors=True) if os.getpid() == owner else None)
    session = _attach(assignment, compiler, sink, pipes)
    # Through the reporter, so that a child's findings belong to the test that is running here.
    methods: relay.Methods = {
        "report": session.reporter.report,
        "launched": session.reporter.launched,
        "plan_inquiry": sink.plan_inquiry,
        "compile": compiler.compile,
        "forms": compiler.forms,
        "assignment": lambda: assignment,
    }
    relay.serve(pipes, methods)
    return session


def run(assignment: Assignment, compiler: CompileService, sink: Sink) -> None:
    """Does a whole job. It takes over the process: its import path, environment and streams."""
    from host.job import run_job

    atexit._clear()  # those of the process that this one was forked from
    atexit.register(multiprocessing.util._exit_function)  # type: ignore[attr-defined]
    run_job(attach(assignment, compiler, sink))


def attach_to_parent() -> None:
    """For a new process that an attached one started."""
    pipes = Path(os.environ[relay.VARIABLE])
    parent: Any = relay.Parent(pipes)
    assignment = parent.assignment()
    preload(assignment.front_end)
    from host import seeds

    _attach(assignment, parent, parent, pipes)
    seeds.seed()


def _attach(assignment: Assignment, compiler: CompileService, sink: Sink, pipes: Path) -> "Session":
    from host.imports import hide_our_packages
    from host.jit.adapter import adapter_of
    from host.session import Session

    inherited: list[Any] = [relay.Inherited(each, pipes) for each in (compiler, sink)]
    session = Session(assignment, *inherited)
    adapter_of(assignment.front_end).attach(session)
    if _has_torch():
        from host.device import backend

        backend.attach(session)
    # Libraries such as Liger would otherwise ask CANN.
    os.environ["ASCEND_UB_CAPACITY_BITS"] = str(assignment.target.ub_bytes * 8)
    hide_our_packages()
    return session


def _has_torch() -> bool:
    return importlib.util.find_spec("torch") is not None
