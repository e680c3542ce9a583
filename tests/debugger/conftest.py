from pathlib import Path

import numpy as np
import pytest

from npubolt.debug.debugger import Debugger
from npubolt.formats.recording import RECORDING_ARTIFACT
from simulator.recording import Recorder
from tests.debugger import kernels
from tests.simulator.running import prepare


@pytest.fixture(scope="session")
def record(tmp_path_factory):
    """Runs a kernel of kernels.py, and gives the bytes of the recording."""

    def record(name, programs, *arrays, **choice):
        kernel, buffers = prepare(getattr(kernels, name), *arrays)
        recorder = Recorder(kernel.executable, (programs, 1, 1), buffers, **choice)
        outcome = kernel.launch((programs, 1, 1), buffers, observer=recorder.observer)
        folder = tmp_path_factory.mktemp("recording")
        recorder.save(folder, outcome.findings)
        return (folder / RECORDING_ARTIFACT).read_bytes()

    return record


@pytest.fixture(scope="session")
def debug():
    source = Path(kernels.__file__).read_text()
    return lambda content: Debugger(content, lambda file: source)


@pytest.fixture(scope="session")
def scores():
    return np.random.default_rng(0).normal(size=(8, 100)).astype(np.float32)


@pytest.fixture(scope="session")
def softmax(record, scores):
    """Of the second of two programs, which takes the odd rows."""
    return record("softmax", 2, scores, np.zeros_like(scores), program=1)
