"""Runs inside a job: seeded random kernels give exactly what torch gives.

For a wider search: npubolt run tests/kernels/inside/check_generated.py --env ROUNDS=20
"""

import os
from random import Random

import pytest
import torch
import triton
from generate import FLOATS, INTEGERS, Term, any_numbers, condition, expression, jit, tl_name, whole_numbers

UNTOUCHED = 77


@pytest.fixture(params=range(int(os.environ.get("ROUNDS", 1))))
def random(request):
    return Random(request.node.name)


def each(name, values):
    return pytest.mark.parametrize(name, values, ids=str)


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected.to(actual.dtype), rtol=0, atol=0)


def run_on_vectors(random, leaves, terms):
    """A ragged length, and room after each output that must stay as it is."""
    length, block = len(leaves[0].value), random.choice([8, 24, 64, 200, 512])
    outputs = [torch.full((length + block,), UNTOUCHED, device="npu").to(term.value.dtype) for term in terms]
    kernel = jit(
        [*(f"{leaf.source}_ptr" for leaf in leaves), *(f"out{n}" for n in range(len(terms))), "length"],
        [
            f"i = tl.program_id(0) * {block} + tl.arange(0, {block})",
            *(f"{leaf.source} = tl.load({leaf.source}_ptr + i, i < length)" for leaf in leaves),
            *(f"tl.store(out{n} + i, {term.source}, i < length)" for n, term in enumerate(terms)),
        ],
    )
    kernel[(triton.cdiv(length, block),)](*(leaf.value for leaf in leaves), *outputs, length)
    for output, term in zip(outputs, terms, strict=True):
        assert_same(output[:length], term.value)
        assert_same(output[length:], torch.full((block,), UNTOUCHED, device="npu"))


@each("dtype", FLOATS + INTEGERS)
def test_expression_trees(random, dtype):
    shape = (random.randrange(2, 1500),)
    # The compiler computes bfloat16 in float32, and does not round after every step.
    values = [
        whole_numbers(random, shape, dtype, 2) if dtype == torch.bfloat16 else any_numbers(random, shape, dtype)
        for _ in "abc"
    ]
    leaves = [Term(name, value) for name, value in zip("abc", values, strict=True)]
    run_on_vectors(random, leaves, [*(expression(random, leaves, 3) for _ in range(3)), condition(random, leaves, 2)])


@each("dtype", [*FLOATS, *INTEGERS, torch.bool])
def test_casts(random, dtype):
    values = whole_numbers(random, (random.randrange(2, 700),), torch.float32, 127_000) / 1000
    leaf = Term("a", values > 0 if dtype == torch.bool else values.to(dtype))
    terms = [Term(f"a.to({tl_name(to)})", leaf.value.to(to)) for to in [*FLOATS, *INTEGERS, torch.bool]]
    run_on_vectors(random, [leaf], terms)


def tile_lines(rows, columns):
    return [
        f"r = tl.program_id(0) * {rows} + tl.arange(0, {rows})[:, None]",
        f"c = tl.program_id(1) * {columns} + tl.arange(0, {columns})[None, :]",
        "inside = (r < height) & (c < width)",
    ]


@each("dtype", [torch.float32, torch.float16, torch.int32, torch.int64])
def test_broadcasts_and_masks_in_two_dimensions(random, dtype):
    height, width = random.randrange(2, 70), random.randrange(2, 150)
    rows, columns = random.choice([2, 5, 16]), random.choice([7, 16, 33, 64])
    matrix = any_numbers(random, (height, width + random.randrange(9)), dtype)[:, :width]
    column, row = any_numbers(random, (height, 1), dtype), any_numbers(random, (1, width), dtype)
    term = expression(random, [Term("matrix", matrix), Term("column", column), Term("row", row)], 2)
    kernel = jit(
        ["matrix_ptr", "column_ptr", "row_ptr", "out", "height", "width", "stride"],
        [
            *tile_lines(rows, columns),
            "matrix = tl.load(matrix_ptr + r * stride + c, inside)",
            "column = tl.load(column_ptr + r, r < height)",
            "row = tl.load(row_ptr + c, c < width)",
            f"tl.store(out + r * width + c, {term.source} + matrix, inside)",
        ],
    )
    out = torch.empty(height, width, dtype=dtype, device="npu")
    grid = (triton.cdiv(height, rows), triton.cdiv(width, columns))
    kernel[grid](matrix, column, row, out, height, width, matrix.stride(0))
    assert_same(out, term.value + matrix)


@each("dtype", [torch.float32, torch.float16, torch.int32, torch.int64])
@each("rank", [1, 2, 3])
def test_reductions(random, dtype, rank):
    shape = [random.randrange(2, {1: 900, 2: 40, 3: 9}[rank]) for _ in range(rank)]
    axis = random.randrange(rank)
    x = whole_numbers(random, shape, dtype, 9)
    terms = [Term("sum", x.sum(axis)), Term("max", x.amax(axis)), Term("min", x.amin(axis))]
    if rank < 3:
        terms += [Term("argmax", x.argmax(axis)), Term("argmin", x.argmin(axis))]
    kept = shape[:axis] + shape[axis + 1 :]
    kernel = jit(
        ["x_ptr", *(f"{term.source}_ptr" for term in terms)],
        [
            f"x = tl.load(x_ptr + {offsets(shape)})",
            *(f"tl.store({term.source}_ptr + {offsets(kept)}, tl.{term.source}(x, {axis}))" for term in terms),
        ],
    )
    outputs = [torch.empty(kept, dtype=torch.int32 if "arg" in term.source else dtype, device="npu") for term in terms]
    kernel[(1,)](x, *outputs)
    for output, term in zip(outputs, terms, strict=True):
        assert_same(output, term.value)


def offsets(shape):
    """Of each element of a contiguous tensor."""
    strides = torch.empty(shape).stride()
    indices = [", ".join(":" if other == axis else "None" for other in range(len(shape))) for axis in range(len(shape))]
    parts = [f"tl.arange(0, {n})[{index}] * {stride}" for n, index, stride in zip(shape, indices, strides, strict=True)]
    return f"({' + '.join(parts) or 0})"


@each("dtype", [*FLOATS, torch.int8])
@each("epilogue", ["plain", "mixed"])
def test_dots(random, dtype, epilogue):
    height, width, depth = (random.randrange(2, 150) for _ in range(3))
    rows, columns, step = random.choice([16, 32, 64]), random.choice([32, 64]), random.choice([32, 64])
    total = torch.int32 if dtype == torch.int8 else torch.float32
    a, b = whole_numbers(random, (height, depth), dtype, 9), whole_numbers(random, (depth, width), dtype, 9)
    # The compiler transposes int8 on the vector cores, where larger tiles do not fit.
    if dtype != torch.int8 and random.random() < 0.5:
        b = b.T.contiguous().T
    bias = whole_numbers(random, (height, width), total, 99)
    term = Term("total", (a.double() @ b.double()).to(total))
    if epilogue == "mixed":
        tree = expression(random, [term, Term("bias", bias)], 1)
        term = Term(f"tl.maximum({tree.source}, total)", torch.maximum(tree.value, term.value))
    kernel = jit(
        ["a_ptr", "b_ptr", "bias_ptr", "out", "height", "width", "depth"],
        [
            *tile_lines(rows, columns),
            f"total = tl.zeros(({rows}, {columns}), {tl_name(total)})",
            f"for start in range(0, depth, {step}):",
            f"    k = start + tl.arange(0, {step})",
            "    a = tl.load(a_ptr + r * depth + k[None, :], (r < height) & (k[None, :] < depth), other=0)",
            f"    b_at = b_ptr + k[:, None] * {b.stride(0)} + c * {b.stride(1)}",
            "    total += tl.dot(a, tl.load(b_at, (k[:, None] < depth) & (c < width), other=0))",
            "bias = tl.load(bias_ptr + r * width + c, inside)",
            f"tl.store(out + r * width + c, {term.source}, inside)",
        ],
    )
    out = torch.empty(height, width, dtype=total, device="npu")
    kernel[(triton.cdiv(height, rows), triton.cdiv(width, columns))](a, b, bias, out, height, width, depth)
    assert_same(out, term.value)
