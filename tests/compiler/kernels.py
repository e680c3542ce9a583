"""Triton kernels for the compiler's tests, and their TTIR."""

import triton
import triton.language as tl

from tests.support import compiling


def ttir(kernel, block, dtype="fp32", debug=False):
    types = ["i32" if name == "n" else f"*{dtype}" for name in kernel.arg_names if name != "BLOCK"]
    return compiling.ttir(kernel, types, debug=debug, BLOCK=block)


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    left = tl.load(x + i, mask=i < n)
    right = tl.load(y + i, mask=i < n)
    total = left + right
    tl.store(out + i, total, mask=i < n)


@triton.jit
def exponential(values):
    return tl.exp(values)


@triton.jit
def sum_of_exponentials(x, out, BLOCK: tl.constexpr):
    values = exponential(tl.load(x + tl.arange(0, BLOCK)))
    total = tl.sum(values)
    tl.store(out, total)


@triton.jit
def multiply_in_steps(x, y, out, n, BLOCK: tl.constexpr):
    for step in range(n):
        i = step * BLOCK + tl.arange(0, BLOCK)
        tl.store(out + i, tl.load(x + i) * tl.load(y + i))


@triton.jit
def product_exponential(x, y, out, BLOCK: tl.constexpr):
    tile = tl.arange(0, BLOCK)[:, None] * BLOCK + tl.arange(0, BLOCK)[None, :]
    tl.store(out + tile, tl.exp(tl.dot(tl.load(x + tile), tl.load(y + tile))))


@triton.jit
def talkative(x, BLOCK: tl.constexpr):
    values = tl.load(x + tl.arange(0, BLOCK))
    tl.device_print("at loc(#loc1)", values)
    tl.device_assert(values > 0, "positive")


@triton.jit
def masked_accesses(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    even = (i < n) & (i % 2 == 0)
    values = tl.load(x + i, mask=even, other=0.0) + tl.load(y + i, mask=i < n)
    tl.store(out + i, values, mask=even)  # strided store
    j = values.to(tl.int32)
    gathered = tl.load(x + j, mask=i < n, other=0.0)
    tl.store(y + j, gathered, mask=j < n)
    single = tl.load(x + n, mask=n < 5, other=1.0)
    tl.store(out + n, single, mask=n < 7)
    tl.atomic_add(out + i, gathered, mask=even)  # strided atomic
    tl.atomic_add(out + i, gathered, mask=i < n)
    tl.atomic_add(out + j, gathered, mask=i < n)
    before = tl.atomic_add(y + i, gathered, mask=i < n)
    tl.store(out + i, before + tl.atomic_add(x + i, before))


@triton.jit
def rewritten_accesses(x, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    even = i % 2 == 0
    values = tl.where(even, tl.load(x + i, mask=i < n, other=0.0), 0.0)
    values += tl.load(x + tl.where(i < n, n - 1 - i, 0))
    if n < 5:
        values += tl.load(x + n)
    tl.store(out + i, tl.where(even, values, tl.load(out + i, mask=i < n)), mask=i < n)
    tl.atomic_add(out + i, tl.where(even, values, 0.0), mask=i < n)


@triton.jit
def running_sums(x, out, n, BLOCK: tl.constexpr):
    tile = tl.arange(0, BLOCK)[:, None] * 4 + tl.arange(0, 3)[None, :]
    weights = tl.load(x + tile)
    total = tl.zeros((BLOCK, 3), tl.float32)
    for step in range(n):
        scaled = tl.load(x + step * BLOCK * 4 + tile) * weights
        total += tl.exp(scaled) - scaled
    tl.store(out + tile, total)
