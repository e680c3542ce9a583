"""Sets a process up for one job, and picks the way to run its entry."""

import gc
import importlib
import importlib.util
import io
import os
import sys
from pathlib import Path

from host import imports, seeds
from host.described.mlir import run_mlir
from host.described.python import run_described
from host.jit.patches import patch_triton
from host.script import run_script
from host.session import Session
from host.suite.detect import has_tests
from host.suite.runner import run_suite, warm_up_pytest
from npubolt.files import is_python
from npubolt.models.result import Finding
from worker.protocol import Assignment, Worker

HAS_TORCH = importlib.util.find_spec("torch") is not None


def prepare() -> None:
    patch_triton()
    if HAS_TORCH:
        importlib.import_module("host.device.patches").patch_torch()
        # It imports torch_npu, so it comes after the patches.
        importlib.import_module("triton.runtime.libentry")
        importlib.import_module("host.device.warm_up").warm_up()
    warm_up_pytest()
    # Else each collection in a job would walk, and so copy, all of torch's objects.
    gc.freeze()


def run(assignment: Assignment, worker: Worker) -> None:
    settings = assignment.settings
    session = Session.start(assignment, worker)
    entry = session.folder.root / (settings.entry or ".")
    _take_over_process(assignment, session.folder.root, entry)
    try:
        if entry.is_file() and not is_python(entry.name):
            run_mlir(session, entry)
        elif settings.launch is not None:
            run_described(session, entry, settings.launch)
        elif entry.is_dir() or settings.select is not None or has_tests(entry):
            run_suite(session, entry)
        else:
            run_script(session, entry)
            if not session.compiled and not session.failed:
                session.report(_nothing_launched(session.folder.name(entry)))
    finally:
        session.flush()


def _take_over_process(assignment: Assignment, root: Path, entry: Path) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # By lines, so that output is live, in order, and survives a crash.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    # Libraries such as Liger would otherwise ask CANN.
    os.environ["ASCEND_UB_CAPACITY_BITS"] = str(assignment.target.ub_bytes * 8)
    os.environ.update(assignment.settings.env)
    sys.dont_write_bytecode = True
    sys.argv = [assignment.settings.entry or "."]

    imports.hide_our_modules()
    search = [entry.parent] if entry.is_file() else []
    search += [root / part for part in assignment.settings.env.get("PYTHONPATH", "").split(":") if part]
    sys.path[:0] = dict.fromkeys(str(folder) for folder in [*search, root])
    if HAS_TORCH:
        sys.modules["torch"].set_num_threads(assignment.threads)
    seeds.seed()


def _nothing_launched(file: str | None) -> Finding:
    return Finding(
        kind="nothing-to-run",
        file=file,
        message="The script ended without launching a kernel, so nothing was compiled or tested. Call one, as in "
        "kernel[grid](...), add a test_ function that does, or describe its arguments in `launch`.",
    )
