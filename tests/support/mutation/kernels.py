"""Correct kernels whose every mask and every element matters. Sizes are small and ragged."""

import triton
import triton.language as tl

N = tl.constexpr(500)
ROWS, COLUMNS = tl.constexpr(30), tl.constexpr(50)
M, K = tl.constexpr(60), tl.constexpr(96)


@triton.jit
def span():
    return tl.program_id(0) * 256 + tl.arange(0, 256)


@triton.jit
def tile():
    """Offsets of half the rows of a ROWS x COLUMNS matrix, which of them exist, and the rows."""
    rows, columns = tl.program_id(0) * 16 + tl.arange(0, 16), tl.arange(0, 64)
    return rows[:, None] * COLUMNS + columns[None, :], (rows[:, None] < ROWS) & (columns[None, :] < COLUMNS), rows


@triton.jit
def product(a, b):
    """Half the rows of (M x K) @ (K x 32), their offsets, and which of them exist."""
    rows, columns = tl.program_id(0) * 32 + tl.arange(0, 32)[:, None], tl.arange(0, 32)[None, :]
    total = tl.zeros((32, 32), tl.int32 if a.dtype.element_ty == tl.int8 else tl.float32)
    for start in range(0, K, 32):
        k = start + tl.arange(0, 32)
        left = tl.load(a + rows * K + k[None, :], mask=rows < M, other=0)
        total += tl.dot(left, tl.load(b + k[:, None] * 32 + columns))
    return total, rows * 32 + columns, rows < M


@triton.jit
def add(x, y, out):
    i = span()
    tl.store(out + i, tl.load(x + i, mask=i < N) + tl.load(y + i, mask=i < N), mask=i < N)


@triton.jit
def silu(x, out):
    i = span()
    values = tl.load(x + i, mask=i < N).to(tl.float32)
    tl.store(out + i, values / (1 + tl.exp(-values)), mask=i < N)


@triton.jit
def where(x, y, out):
    i = span()
    left = tl.load(x + i, mask=i < N)
    tl.store(out + i, tl.where(left > 1, left, tl.load(y + i, mask=i < N)), mask=i < N)


@triton.jit
def looping_square(x, out):
    for start in range(tl.program_id(0) * 64, N, 128):
        i = start + tl.arange(0, 64)
        values = tl.load(x + i, mask=i < N)
        tl.store(out + i, values * values + 1, mask=i < N)


@triton.jit
def wide_product(x, y, out):
    i = span()
    tl.store(out + i, tl.load(x + i, mask=i < N) * tl.load(y + i, mask=i < N), mask=i < N)


@triton.jit
def gather(x, indices, out):
    i = span()
    tl.store(out + i, tl.load(x + tl.load(indices + i, mask=i < N, other=0)), mask=i < N)


@triton.jit
def atomic_total(x, out):
    i = span()
    tl.atomic_add(out, tl.sum(tl.load(x + i, mask=i < N, other=0.0)))


@triton.jit
def running_sum(x, out):
    i = span()
    tl.store(out + i, tl.cumsum(tl.load(x + i, mask=i < N, other=0.0)), mask=i < N)


@triton.jit
def softmax(x, out):
    offsets, inside, _ = tile()
    values = tl.load(x + offsets, mask=inside, other=-1e30)
    powers = tl.exp(values - tl.max(values, 1)[:, None])
    tl.store(out + offsets, powers / tl.sum(powers, 1)[:, None], mask=inside)


@triton.jit
def rms_norm(x, out):
    offsets, inside, _ = tile()
    values = tl.load(x + offsets, mask=inside, other=0.0).to(tl.float32)
    tl.store(out + offsets, values * tl.rsqrt(tl.sum(values * values, 1) / COLUMNS + 1e-5)[:, None], mask=inside)


@triton.jit
def row_argmax(x, out):
    offsets, inside, rows = tile()
    tl.store(out + rows, tl.argmax(tl.load(x + offsets, mask=inside, other=-1e30), 1), mask=rows < ROWS)


@triton.jit
def transpose(x, out):
    offsets, inside, rows = tile()
    columns = tl.arange(0, 64)[:, None]
    values = tl.trans(tl.load(x + offsets, mask=inside))
    tl.store(out + columns * ROWS + rows[None, :], values, mask=(columns < COLUMNS) & (rows[None, :] < ROWS))


@triton.jit
def matmul(a, b, out):
    total, offsets, inside = product(a, b)
    tl.store(out + offsets, total, mask=inside)


@triton.jit
def matmul_relu(a, b, out):
    total, offsets, inside = product(a, b)
    tl.store(out + offsets, tl.where(total > 0, total, total * 0.1), mask=inside)


@triton.jit
def matmul_residual(a, b, x, out):
    total, offsets, inside = product(a, b)
    tl.store(out + offsets, tl.exp(total * 0.01) + tl.load(x + offsets, mask=inside), mask=inside)


@triton.jit
def scaled_matmul(a, b, out):
    rows, columns = tl.program_id(0) * 32 + tl.arange(0, 32)[:, None], tl.arange(0, 32)[None, :]
    left = tl.load(a + rows * 32 + columns, mask=rows < M, other=0.0) * 2
    right = tl.load(b + tl.arange(0, 32)[:, None] * 32 + columns)
    tl.store(out + rows * 32 + columns, tl.dot(left, right), mask=rows < M)


@triton.jit
def attention(q, k, v, out):
    block = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    query = tl.load(q + tl.program_id(0) * 1024 + block)
    mass, total = tl.zeros((32,), tl.float32), tl.zeros((32, 32), tl.float32)
    for start in range(0, 4096, 1024):
        weights = tl.exp(tl.dot(query, tl.trans(tl.load(k + start + block))) * 0.01)
        mass += tl.sum(weights, 1)
        total = total * 0.5 + tl.dot(weights.to(tl.float16), tl.load(v + start + block))
    tl.store(out + tl.program_id(0) * 1024 + block, total / mass[:, None])


_MATRIX, _PRODUCT = ROWS.value * COLUMNS.value, M.value * 32


def _vectors(*dtypes: str) -> list[tuple[str, int]]:
    return [(dtype, N.value) for dtype in dtypes]


def _factors(dtype: str) -> list[tuple[str, int]]:
    return [(dtype, M.value * K.value), (dtype, K.value * 32)]


# Each runs as two programs, on tensors of these types and lengths.
SUBJECTS = {
    "add": (add, _vectors("fp32", "fp32", "fp32")),
    "add int32": (add, _vectors("i32", "i32", "i32")),
    "silu": (silu, _vectors("fp16", "fp16")),
    "where": (where, _vectors("fp32", "fp32", "fp32")),
    "looping square": (looping_square, _vectors("fp32", "fp32")),
    "int64 product": (wide_product, _vectors("i64", "i64", "i64")),
    "gather": (gather, _vectors("fp32", "i32", "fp32")),
    "atomic total": (atomic_total, [*_vectors("fp32"), ("fp32", 1)]),
    "running sum": (running_sum, _vectors("fp32", "fp32")),
    "softmax": (softmax, [("fp32", _MATRIX)] * 2),
    "rms norm": (rms_norm, [("fp16", _MATRIX)] * 2),
    "argmax": (row_argmax, [("fp32", _MATRIX), ("i32", ROWS.value)]),
    "transpose": (transpose, [("fp16", _MATRIX)] * 2),
    "matmul fp16": (matmul, [*_factors("fp16"), ("fp16", _PRODUCT)]),
    "matmul fp32": (matmul, [*_factors("fp32"), ("fp32", _PRODUCT)]),
    "matmul int8": (matmul, [*_factors("i8"), ("i32", _PRODUCT)]),
    "matmul, relu": (matmul_relu, [*_factors("fp16"), ("fp32", _PRODUCT)]),
    "matmul, residual": (matmul_residual, [*_factors("fp16"), ("fp32", _PRODUCT), ("fp32", _PRODUCT)]),
    "scaled matmul": (scaled_matmul, [("fp16", _PRODUCT), ("fp16", 1024), ("fp32", _PRODUCT)]),
    "attention": (attention, [("fp16", 2048), ("fp16", 4096), ("fp16", 4096), ("fp32", 2048)]),
}
