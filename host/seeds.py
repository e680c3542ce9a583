"""Makes a job's random data the same on every run."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def seed(value: int = 0) -> None:
    random.seed(value)
    np.random.seed(value)
    for generator in _torch_generators():
        generator.manual_seed(value)


def _torch_generators() -> list[Any]:
    torch = sys.modules.get("torch")
    return [torch.default_generator, *torch.npu.default_generators] if torch else []


@contextmanager
def separately_seeded(value: int) -> Iterator[None]:
    """Draws inside the block neither depend on those outside nor disturb them."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    torch_states = [generator.get_state() for generator in _torch_generators()]
    seed(value)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        for generator, state in zip(_torch_generators(), torch_states, strict=True):
            generator.set_state(state)
