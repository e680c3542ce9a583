"""Kernels for the interpreter's tests. Each of CASES scales by 1.25 somewhere, so that a fault can be planted there."""

from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import triton
import triton.language as tl


@triton.jit
def masked_add(x, y, out, n):
    i = tl.program_id(0) * 64 + tl.arange(0, 64)
    total = tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n)
    tl.store(out + i, total * 1.25, mask=i < n)


@triton.jit
def softmax(x, out, columns):
    j = tl.arange(0, 64)
    row = tl.program_id(0) * columns
    values = tl.load(x + row + j, mask=j < columns, other=-float("inf")) * 1.25
    powers = tl.exp(values - tl.max(values, 0))
    tl.store(out + row + j, powers / tl.sum(powers, 0), mask=j < columns)


@triton.jit
def leaky(x, out):
    i = tl.program_id(0) * 96 + tl.arange(0, 96)
    values = tl.load(x + i).to(tl.float32)
    tl.store(out + i, tl.where(values > 0, values, values * 1.25))


@triton.jit
def transposed(x, out, rows):
    source = tl.make_block_ptr(x, (rows, 16), (16, 1), (tl.program_id(0) * 8, 0), (8, 16), (1, 0))
    target = tl.make_block_ptr(out, (16, rows), (rows, 1), (0, tl.program_id(0) * 8), (16, 8), (1, 0))
    tl.store(target, tl.trans(tl.load(source, boundary_check=(0,))) * 1.25, boundary_check=(1,))


@triton.jit
def lookup(table, indices, out):
    i = tl.arange(0, 32)
    tl.store(out + i, tl.load(table + tl.load(indices + i)) * 1.25)


@triton.jit
def column_sums(x, out):
    j = tl.arange(0, 32)
    tl.atomic_add(out + j, tl.load(x + tl.program_id(0) * 32 + j) * 1.25)


@triton.jit
def running_total(x, out):
    tile = tl.arange(0, 4)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + tile, tl.cumsum(tl.load(x + tile) * 1.25, 1))


@triton.jit
def nearest(x, out):
    tile = tl.arange(0, 8)[:, None] * 32 + tl.arange(0, 32)[None, :]
    tl.store(out + tl.arange(0, 8), tl.argmin(tl.abs(tl.load(x + tile) + 1.25), 1))


@triton.jit
def quantise(x, out):
    i = tl.arange(0, 64)
    whole = tl.floor(tl.load(x + i) * 1.25).to(tl.int32)
    tl.store(out + i, ((whole << 3) ^ (whole >> 1)).to(tl.int16))


@triton.jit
def ragged_matmul(a, b, out, m, k):
    rows = tl.program_id(0) * 32 + tl.arange(0, 32)[:, None]
    columns = tl.arange(0, 32)[None, :]
    total = tl.zeros((32, 32), tl.float32)
    for start in range(0, k, 32):
        inner = start + tl.arange(0, 32)
        left = tl.load(a + rows * k + inner[None, :], mask=(rows < m) & (inner[None, :] < k), other=0.0)
        right = tl.load(b + inner[:, None] * 32 + columns, mask=inner[:, None] < k, other=0.0)
        total = tl.dot(left, right, total)
    tl.store(out + rows * 32 + columns, total * 1.25, mask=rows < m)


@triton.jit
def attention(q, k, v, out):
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    query = tl.load(q + tile)
    mass = tl.zeros((32,), tl.float32)
    total = tl.zeros((32, 32), tl.float32)
    for start in range(0, 128, 32):
        weights = tl.exp(tl.dot(query, tl.trans(tl.load(k + tile + start * 32))) * 1.25)
        mass += tl.sum(weights, 1)
        total += tl.dot(weights.to(tl.float16), tl.load(v + tile + start * 32))
    tl.store(out + tile, (total / mass[:, None]).to(tl.float16))


@triton.jit
def batched(a, b, out):
    tile = tl.arange(0, 2)[:, None, None] * 256 + tl.arange(0, 16)[None, :, None] * 16 + tl.arange(0, 16)[None, None, :]
    tl.store(out + tile, tl.dot(tl.load(a + tile), tl.load(b + tile)) * 1.25)


@triton.jit
def ranked(x, factors, out):
    i = tl.arange(0, 32)
    factor = tl.load(factors + i)
    tl.store(out + i, tl.sort(tl.load(x + i), descending=True) + tl.umulhi(factor, factor))


@triton.jit
def long_sum(x, out):
    lanes = tl.arange(0, 32)
    partial = tl.zeros((32,), x.dtype.element_ty)
    for start in range(0, 65536, 32):
        terms = tl.load(x + start + lanes) * 0.5
        partial += terms
    tl.store(out, tl.sum(partial.to(tl.float32)))


@triton.jit
def unguarded(x, out):
    i = tl.program_id(0) * 8 + tl.arange(0, 8)
    values = tl.load(x + i)
    tl.device_print("values", values)
    tl.device_assert(values >= 0, "no negatives")
    tl.store(out + i, values)


@triton.jit
def naive_softmax(x, out):
    j = tl.arange(0, 8)
    values = tl.load(x + tl.program_id(0) * 8 + j, mask=j < 7, other=-float("inf"))
    powers = tl.exp(values)
    shares = powers / tl.sum(powers)
    tl.store(out + tl.program_id(0) * 8 + j, shares)


@dataclass
class Case:
    kernel: triton.JITFunction
    grid: tuple[int, int, int]
    inputs: Callable
    """Takes a generator of normal numbers by shape, and gives the arguments by name, without `out`."""
    expect: Callable
    """`out`, from the inputs in float64."""
    dtype: type = np.float32
    rtol: float = 1e-5

    def arguments(self, seed):
        generator = np.random.default_rng(seed)
        inputs = self.inputs(lambda *shape: generator.standard_normal(shape, np.float32))
        wide = {name: value.astype(float) if np.ndim(value) else value for name, value in inputs.items()}
        expected = self.expect(**wide)
        inputs["out"] = np.zeros(expected.shape, self.dtype)
        return {name: inputs[name] for name in self.kernel.arg_names}, expected


def _shares(values):
    return np.exp(values) / np.exp(values).sum(-1, keepdims=True)


def _quantised(x):
    whole = np.floor(x * 1.25).astype(int)
    return (whole << 3) ^ (whole >> 1)


_CASES = [
    Case(masked_add, (3, 1, 1), lambda r: {"x": r(150), "y": r(150), "n": 150}, lambda x, y, n: (x + y) * 1.25),
    Case(softmax, (5, 1, 1), lambda r: {"x": r(5, 50), "columns": 50}, lambda x, columns: _shares(x * 1.25)),
    Case(
        leaky,
        (2, 1, 1),
        lambda r: {"x": r(192).astype(ml_dtypes.bfloat16)},
        lambda x: np.where(x > 0, x, x * 1.25),
        ml_dtypes.bfloat16,
        4e-3,
    ),
    Case(transposed, (3, 1, 1), lambda r: {"x": r(21, 16), "rows": 21}, lambda x, rows: x.T * 1.25),
    Case(
        lookup,
        (1, 1, 1),
        lambda r: {"table": r(50), "indices": r(50).argsort()[:32].astype(np.int32)},
        lambda table, indices: table[indices.astype(int)] * 1.25,
    ),
    Case(column_sums, (6, 1, 1), lambda r: {"x": r(6, 32)}, lambda x: x.sum(0) * 1.25),
    Case(running_total, (1, 1, 1), lambda r: {"x": r(4, 16)}, lambda x: x.cumsum(1) * 1.25),
    Case(nearest, (1, 1, 1), lambda r: {"x": r(8, 32)}, lambda x: abs(x + 1.25).argmin(1), np.int32, 0),
    Case(quantise, (1, 1, 1), lambda r: {"x": np.round(r(64) * 400) / 4}, _quantised, np.int16, 0),
    Case(
        ragged_matmul,
        (2, 1, 1),
        lambda r: {"a": r(50, 70).astype(np.float16), "b": r(70, 32).astype(np.float16), "m": 50, "k": 70},
        lambda a, b, m, k: a @ b * 1.25,
    ),
    Case(batched, (1, 1, 1), lambda r: {"a": r(2, 16, 16), "b": r(2, 16, 16)}, lambda a, b: a @ b * 1.25),
    Case(
        attention,
        (1, 1, 1),
        lambda r: {name: (r(rows, 32) / 2).astype(np.float16) for name, rows in (("q", 32), ("k", 128), ("v", 128))},
        lambda q, k, v: _shares(q @ k.T * 1.25) @ v,
        np.float16,
        2e-3,
    ),
]
CASES = {case.kernel.__name__: case for case in _CASES}
