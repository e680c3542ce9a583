import numpy as np
import pytest

from simulator.native import usable_variants


@pytest.fixture(params=usable_variants())
def variant(request):
    """Each build of the core that this processor runs."""
    return request.param


@pytest.fixture(autouse=True)
def _special_values_are_expected():
    with np.errstate(all="ignore"):
        yield
