import triton
import triton.language as tl


@triton.jit
def mixed(a, b, picks, c):
    i = tl.arange(0, 16)
    square = i[:, None] * 16 + i[None, :]
    total = tl.dot(tl.load(a + square), tl.load(b + square))
    shift = tl.load(picks)
    powers = tl.exp(total + shift)
    tl.store(c + square, powers)
