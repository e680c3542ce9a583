"""Makes a job's random data the same on every run."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def seed(value: int = 0) -> None:
    random.seed(value)
    np.random.seed(value)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(value)


@contextmanager
def separately_seeded(value: int) -> Iterator[None]:
    """Draws inside the block neither depend on those outside nor disturb them."""
    torch = sys.modules.get("torch")
    python_state, numpy_state = random.getstate(), np.random.get_state()
    torch_state = torch.get_rng_state() if torch else None
    seed(value)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        if torch:
            torch.set_rng_state(torch_state)
