"""The host side's two entry points: `preload` in the warm parent, `run` in each job's child."""

import importlib
import os
import sys

from worker.protocol import Assignment, Worker


def preload() -> None:
    """Import and patch all that a job needs, since the checkout cannot be read later. Starts no thread."""
    # NumPy's BLAS starts its threads on import.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Torch's idle threads would otherwise spin on the cores that the simulator is about to use.
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    importlib.import_module("host.job").prepare()


def run(assignment: Assignment, worker: Worker) -> None:
    """Do one job, after `preload`. It takes over the process: its modules, environment and streams."""
    sys.modules["host.job"].run(assignment, worker)
