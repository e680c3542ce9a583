"""Described tensors: their files, their fills and their comparison."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

from host.described.files import write_tensor
from host.described.outputs import mismatch
from host.described.tensors import DescribedTensor, described, generated
from host.errors import BadLaunchError
from host.folder import JobFolder
from npubolt.models.request import TensorArgument
from tests.support import DEFAULT

VALUES = np.arange(6).reshape(2, 3)


@pytest.fixture
def make(tmp_path):
    return lambda seed=0, **argument: (
        described("x", TensorArgument(**argument), JobFolder(tmp_path, DEFAULT.front_end.packages), seed).array
    )


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "float16", "bfloat16", "float32"])
def test_every_format_gives_the_same_tensor(tmp_path, make, dtype):
    values = VALUES.astype(dtype)
    np.save(tmp_path / "plain.npy", values)
    np.save(tmp_path / "fortran.npy", np.asfortranarray(values))
    write_tensor(tmp_path / "ours.npy", values)
    save_file({"only": values}, tmp_path / "one.safetensors")
    save_file({"x": values, "y": values[:1]}, tmp_path / "two.safetensors")
    values.tofile(tmp_path / "raw.bin")
    for path in tmp_path.iterdir():
        array = make(file=path.name, shape=[2, 3], dtype=dtype)
        assert (array.tobytes(), array.ctypes.data % 512) == (values.tobytes(), 0), path.name


def test_big_endian_files_are_converted(tmp_path, make):
    np.save(tmp_path / "x.npy", VALUES.astype(">i4"))
    assert make(file="x.npy").tobytes() == VALUES.astype("<i4").tobytes()


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ({"file": "x.np"}, "Did you mean x.npy"),
        ({"file": "../x.npy"}, "not among the job's files"),
        ({"file": "x.npy", "dtype": "float16"}, "holds int64, but x is float16"),
        ({"file": "x.npy", "fill": 1}, "both"),
        ({"file": "double.npy", "dtype": "int32"}, "holds float64, but x is int32"),
        ({"file": "objects.npy"}, "Cannot read objects.npy"),
        ({"file": "cut.npy"}, "Cannot read cut.npy"),
        ({"file": "empty.npy"}, "Cannot read empty.npy"),
        ({"file": "junk.npy"}, "Cannot read junk.npy"),
        ({"file": "junk.safetensors"}, "Cannot read junk.safetensors"),
        ({"file": "junk.pt"}, "tensors come from"),
        ({"file": "junk.bin"}, "needs `dtype`"),
        ({"file": "junk.bin", "dtype": "int16", "shape": [4]}, "has 11 bytes"),
        ({"expect": "x.npy", "shape": [6]}, "has the shape"),
        ({"shape": [2]}, "needs `dtype` in"),
        ({"shape": [-2], "dtype": "int8"}, "negative"),
        ({"shape": [2], "dtype": "int8", "fill": "randn"}, "makes floats"),
        ({"shape": [2], "dtype": "int8", "fill": 128}, "cannot hold"),
        ({"shape": [2], "dtype": "int8", "fill": 0.5}, "cannot hold"),
    ],
)
def test_a_wrong_tensor_names_its_cause(tmp_path, make, argument, words):
    np.save(tmp_path / "x.npy", VALUES)
    np.save(tmp_path / "double.npy", VALUES / 2)
    np.save(tmp_path / "objects.npy", np.array([None]))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-1])
    (tmp_path / "empty.npy").touch()
    for suffix in ("npy", "safetensors", "pt", "bin"):
        (tmp_path / f"junk.{suffix}").write_bytes(b"not tensors")
    with pytest.raises(BadLaunchError, match=words):
        make(**argument)


def test_fills(make):
    shape = {"shape": [2, 3], "dtype": "float32"}
    assert np.array_equal(make(**shape), 0 * VALUES)
    assert np.array_equal(make(**shape, fill="arange"), VALUES)
    assert np.array_equal(make(**shape, fill=-1.5), np.full((2, 3), -1.5))
    assert np.array_equal(make(4, **shape, fill="randn"), np.random.default_rng(4).standard_normal((2, 3), np.float32))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_generated_floats_stay_in_their_range(dtype):
    values = generated("x", [10_000], dtype, 0).array.astype(np.float32)
    assert 0.5 <= values.min() < 0.51
    assert 1.48 < values.max() < 1.5


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from([np.int32, np.float16, ml_dtypes.bfloat16]), st.sets(st.integers(0, 29), min_size=1))
def test_a_mismatch_counts_and_finds_the_worst(dtype, wrong):
    actual = np.zeros(30, dtype)
    actual[list(wrong)] = [position + 1 for position in wrong]
    message = mismatch(DescribedTensor("x", actual.reshape(5, 6), np.zeros((5, 6), dtype)))
    assert message.startswith(f"{len(wrong)} of the 30 ")
    assert f"x{list(divmod(max(wrong), 6))}" in message


@pytest.mark.parametrize(
    ("actual", "expected", "tolerances", "matches"),
    [
        (np.float32([np.nan, np.inf]), np.float32([np.nan, np.inf]), {}, True),
        (np.float32([np.nan]), np.float32([1]), {}, False),
        (np.float32([np.inf]), np.float32([-np.inf]), {}, False),
        (np.float16([1.001]), np.float64([1]), {}, True),
        (np.float32([1.001]), np.float64([1]), {}, False),
        (np.float32([1.001]), np.float64([1]), {"rtol": 0.01}, True),
        (np.float32([1.000001]), np.float32([1]), {"rtol": 0, "atol": 0}, False),
        (np.int64([2**62]), np.int64([2**62 + 1]), {}, False),
        (np.int8([5]), np.int8([6]), {"atol": 1}, True),
        (np.float32([]), np.float32([]), {}, True),
    ],
)
def test_tolerances(actual, expected, tolerances, matches):
    assert (mismatch(DescribedTensor("x", actual, expected, **tolerances)) is None) == matches
