"""Kernels compiled in this process, and NumPy arrays as their tensors."""

from functools import cache

from npubolt.models.execution import Tensor
from simulator.kernel import Kernel
from tests.support.compiling import compile_ir, triton_type, ttir


def buffer(name, array):
    storage = array if array.base is None else array.base
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return Tensor(name, array.ctypes.data, storage.ctypes.data, storage.nbytes, array.itemsize, array.shape, strides)


def build(text, **fields):
    result = compile_ir(text, **fields)
    assert result.executable, (result.findings, result.unrunnable)
    return Kernel(result.executable)


@cache
def build_triton(function, *types):
    return build(ttir(function, types))


def prepare(function, *arrays):
    """The kernel for a Triton function on these arrays, and its arguments."""
    return build_triton(function, *map(triton_type, arrays)), list(map(buffer, function.arg_names, arrays))
