"""All builds of the core give the same bits, on data whose results show the order and the rounding of each step."""

from contextlib import suppress

import numpy as np
import pytest

from simulator.native import usable_variants
from tests.simulator.templates.bench import is_float
from tests.simulator.templates.table import TABLE
from tests.simulator.templates.trial import NotSupported, draw


def _inexact(random, dtype, shape):
    return (random.standard_normal(shape, np.float32) * random.choice([0.01, 1, 30])).astype(dtype)


def _any_bits(random, dtype, shape):
    """With many infinities, and NaNs of all signs and payloads."""
    words = random.integers(0, 256**dtype.itemsize, shape, f"u{dtype.itemsize}")
    infinity = np.array(np.inf, dtype).view(words.dtype)
    kind = random.integers(0, 8, shape, np.uint8)
    signs = words >> 8 * dtype.itemsize - 1 << 8 * dtype.itemsize - 1
    return np.select([kind == 0, kind == 1], [words | infinity, signs | infinity], words).view(dtype)


@pytest.mark.skipif(len(usable_variants()) < 2, reason="This processor runs only the portable build.")
@pytest.mark.parametrize("family", TABLE, ids=lambda family: f"{family.core}-{family.draw.__name__}")
def test_builds_give_the_same_bits(family):
    differing = []
    for name in family.templates():
        for number, floats in enumerate([_inexact, _any_bits]):
            with suppress(NotSupported):
                trial = draw(family, name, family.layouts[0], number)
                trial.contents = [
                    (memref, floats(trial.random, memref.dtype, memref.shape) if is_float(memref.dtype) else values)
                    for memref, values in trial.contents
                ]
                results = {(trial.run(variant).output, trial.memory.tobytes()) for variant in usable_variants()}
                differing += [(name, floats.__name__)] * (len(results) > 1)
    assert not differing
