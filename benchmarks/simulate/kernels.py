"""The kernels that are timed. Loop bounds are constants, which Triton's interpreter needs under NumPy 2."""

import triton
import triton.language as tl


@triton.jit
def add(x, y, out, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i) + tl.load(y + i))


@triton.jit
def where(x, y, out, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    left, right = tl.load(x + i), tl.load(y + i)
    tl.store(out + i, tl.where(left > 0, left, right))


@triton.jit
def gather(x, indices, out, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + tl.load(indices + i)))


@triton.jit
def multiply(x, y, out, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i) * tl.load(y + i))


@triton.jit
def softmax(x, out, columns, BLOCK: tl.constexpr):
    j = tl.arange(0, BLOCK)
    row = tl.program_id(0) * columns
    values = tl.load(x + row + j, mask=j < columns, other=-float("inf"))
    powers = tl.exp(values - tl.max(values, 0))
    tl.store(out + row + j, powers / tl.sum(powers, 0), mask=j < columns)


@triton.jit
def layer_norm(x, gain, bias, out, columns, BLOCK: tl.constexpr):
    j = tl.arange(0, BLOCK)
    inside = j < columns
    row = tl.program_id(0) * columns
    values = tl.load(x + row + j, mask=inside, other=0.0).to(tl.float32)
    centred = tl.where(inside, values - tl.sum(values, 0) / columns, 0.0)
    normal = centred / tl.sqrt(tl.sum(centred * centred, 0) / columns + 1e-5)
    scaled = normal * tl.load(gain + j, mask=inside, other=0.0) + tl.load(bias + j, mask=inside, other=0.0)
    tl.store(out + row + j, scaled, mask=inside)


@triton.jit
def matmul(a, b, c, N: tl.constexpr, K: tl.constexpr, TILE: tl.constexpr):
    m = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    n = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, K, TILE):
        k = start + tl.arange(0, TILE)
        total = tl.dot(tl.load(a + m * K + k[None, :]), tl.load(b + k[:, None] * N + n), total)
    tl.store(c + m * N + n, total.to(tl.float16))


@triton.jit
def attention(q, k, v, out, scale, LENGTH: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr):
    tile = tl.program_id(1) * LENGTH * WIDTH + tl.arange(0, TILE)[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :]
    own = tile + tl.program_id(0) * TILE * WIDTH
    query = tl.load(q + own)
    peak = tl.full((TILE,), -1e30, tl.float32)
    mass = tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, WIDTH), tl.float32)
    for start in range(0, LENGTH, TILE):
        scores = tl.dot(query, tl.trans(tl.load(k + tile + start * WIDTH))) * scale
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp(scores - new_peak[:, None])
        fade = tl.exp(peak - new_peak)
        mass = mass * fade + tl.sum(weights, 1)
        total = total * fade[:, None] + tl.dot(weights.to(tl.float16), tl.load(v + tile + start * WIDTH))
        peak = new_peak
    tl.store(out + own, (total / mass[:, None]).to(tl.float16))
