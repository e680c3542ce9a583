import numpy as np

from host.inquiry.fingerprint import HASHED_BYTES, fingerprint
from npubolt.models.execution import Tensor


def hashed(array, *scalars, grid=(1, 1, 1)):
    address = array.ctypes.data
    return fingerprint(grid, [Tensor("x", address, address, array.nbytes, array.itemsize, array.shape), *scalars])


def test_it_follows_values_and_not_addresses():
    x = np.arange(1000, dtype=np.float32)
    changed = x.copy()
    changed[777] = 0
    assert hashed(x, 1, 23) == hashed(x.copy(), 1, 23)
    others = [hashed(changed, 1, 23), hashed(x, 12, 3), hashed(x.reshape(2, -1), 1, 23), hashed(x[:0], 1, 23)]
    assert len({hashed(x, 1, 23), hashed(x, 1, 23, grid=(2, 1, 1)), *others}) == 6


def test_a_large_storage_is_sampled_to_its_end():
    x = np.zeros(4 * HASHED_BYTES, np.uint8)
    before = hashed(x)
    x[-20_000:] = 1
    assert hashed(x) != before
