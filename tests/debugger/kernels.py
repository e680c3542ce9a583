import triton
import triton.language as tl


@triton.jit
def shifted(values):
    top = tl.max(values, axis=0)
    return values - top


@triton.jit
def softmax(scores, weights):
    column = tl.arange(0, 128)
    for row in range(tl.program_id(0), 8, 2):
        values = tl.load(scores + row * 100 + column, mask=column < 100, other=-float("inf"))
        powers = tl.exp(shifted(values))
        tl.store(weights + row * 100 + column, powers / tl.sum(powers, axis=0), mask=column < 100)


@triton.jit
def product(a, b, c):
    m, k, n = tl.arange(0, 32), tl.arange(0, 64), tl.arange(0, 48)
    left = tl.load(a + m[:, None] * 64 + k[None, :])
    right = tl.load(b + k[:, None] * 48 + n[None, :])
    total = tl.dot(left, right) * 3
    doubled = total + total
    tl.store(c + m[:, None] * 48 + n[None, :], doubled)


@triton.jit
def ragged(a, b, c):
    m, k, n = tl.arange(0, 20), tl.arange(0, 40), tl.arange(0, 24)
    total = tl.dot(tl.load(a + m[:, None] * 40 + k[None, :]), tl.load(b + k[:, None] * 24 + n[None, :]))
    tl.store(c + m[:, None] * 24 + n[None, :], total)


@triton.jit
def gather(table, indices, out):
    lane = tl.arange(0, 64)
    picked = tl.load(table + tl.load(indices + lane))
    large = picked > 0
    narrow = tl.where(large, picked, 0.5).to(tl.float16)
    tl.store(out + lane, narrow)
