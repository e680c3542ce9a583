"""Makes the tensors that a launch description asks for."""

import math
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from host.buffers import aligned_bytes
from host.described.files import read_tensor
from host.errors import BadLaunchError
from host.folder import JobFolder
from npubolt.models.execution import Tensor
from npubolt.models.request import Scalar, TensorArgument

Array = NDArray[Any]


@dataclass
class DescribedTensor:
    """A kernel's argument. It has what Triton asks of a tensor: `dtype` and `data_ptr`."""

    name: str
    array: Array
    expected: Array | None = None
    rtol: float | None = None
    atol: float | None = None
    is_random: bool = False
    is_result: bool = False

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.array.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    def data_ptr(self) -> int:
        return self.array.ctypes.data

    def tensor(self) -> Tensor:
        return Tensor.of(self.name, self.array)


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or dtype == ml_dtypes.bfloat16


def generated(name: str, shape: list[int], dtype: str, seed: int) -> DescribedTensor:
    """Values that are safe to divide by, to take the logarithm of, and to use as an index."""
    array = _allocate(name, shape, np.dtype(dtype))
    array[...] = 1
    if is_float(array.dtype):
        # Whole steps of the type's precision, so that rounding cannot reach 1.5.
        steps = 2 ** ml_dtypes.finfo(array.dtype).nmant  # type: ignore[no-untyped-call]
        array[...] = 0.5 + np.random.default_rng(seed).integers(steps, size=shape) / steps
    return DescribedTensor(name, array, is_random=True)


def described(name: str, argument: TensorArgument, folder: JobFolder, seed: int) -> DescribedTensor:
    shape = argument.shape
    dtype: str | None = argument.dtype
    if shape is not None and min(shape, default=0) < 0:
        raise BadLaunchError(f"The shape of {name}, {shape}, has a negative extent.")
    if argument.file is not None and argument.fill is not None:
        raise BadLaunchError(f"{name} has both `file` and `fill`. Give one of them.")

    values = None if argument.file is None else read_tensor(folder, argument.file, name, shape, dtype)
    if values is not None:
        shape, dtype = list(values.shape), dtype or _on_device(values)
    expected = None if argument.expect is None else read_tensor(folder, argument.expect, name, shape, dtype)
    if expected is not None:
        shape, dtype = list(expected.shape), dtype or _on_device(expected)
    if shape is None or dtype is None:
        missing = " and ".join(field for field, value in [("`shape`", shape), ("`dtype`", dtype)] if value is None)
        raise BadLaunchError(f"{name} needs {missing} in `args`, or a `file` or `expect` to tell it.")

    array = _allocate(name, shape, np.dtype(dtype))
    if values is None:
        array[...] = _fill(name, argument.fill, array, seed)
    else:
        _convert(values, array, f"{argument.file} holds {values.dtype}, but {name} is {dtype}")
    return DescribedTensor(name, array, expected, argument.rtol, argument.atol, argument.fill in ("rand", "randn"))


def _on_device(values: Array) -> str:
    """float64 is NumPy's default, and the device has none."""
    return "float32" if values.dtype.name == "float64" else values.dtype.name


def _convert(values: Array, array: Array, conflict: str) -> None:
    """Takes NumPy's default types for the narrower ones of their kind, and float32 for bfloat16, which .npy lacks."""
    given, wanted = values.dtype.name, array.dtype.name
    is_default = (given == "float64" and is_float(array.dtype)) or (given == "int64" and array.dtype.kind in "iu")
    if given != wanted and not is_default and (given, wanted) != ("float32", "bfloat16"):
        raise BadLaunchError(f"{conflict}.")
    with np.errstate(over="ignore"):
        array[...] = values
    if is_default and (lost := np.isinf(array) > np.isinf(values) if given == "float64" else array != values).any():
        raise BadLaunchError(f"{conflict}, which cannot hold its value {values[lost][0]}.")


def _allocate(name: str, shape: list[int], dtype: np.dtype[Any]) -> Array:
    size = math.prod(shape) * dtype.itemsize
    try:
        return aligned_bytes(size).view(dtype).reshape(shape)
    except (MemoryError, ValueError) as error:
        raise MemoryError(f"{name}, of shape {shape}, needs {size:,} bytes") from error


def _fill(name: str, fill: str | Scalar | None, array: Array, seed: int) -> Array | Scalar:
    random = np.random.default_rng(seed)
    match fill:
        case None | "zeros":
            return 0
        case "ones":
            return 1
        case "arange":
            return np.arange(array.size).reshape(array.shape)
        case "rand" if array.dtype == np.bool_:
            return random.integers(2, size=array.shape)
        case str() if not is_float(array.dtype):
            raise BadLaunchError(f"{name} is {array.dtype}, but {fill} makes floats. Use arange, a number or a file.")
        case "rand":
            return random.random(array.shape, np.float32)
        case str():
            return random.standard_normal(array.shape, np.float32)
    if not is_float(array.dtype):
        low, high = (0, 1) if array.dtype == np.bool_ else (np.iinfo(array.dtype).min, np.iinfo(array.dtype).max)
        if not low <= fill <= high or fill != int(fill):
            raise BadLaunchError(f"{name} is {array.dtype}, which cannot hold the fill {fill}.")
    return fill
