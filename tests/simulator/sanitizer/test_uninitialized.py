"""Each kernel loads 40 of 64 lanes. The others are undefined, and matter only where they show."""

import numpy as np
import pytest
import triton
import triton.language as tl


@triton.jit
def partly(x):
    i = tl.arange(0, 64)
    return tl.load(x + i, mask=i < 40, care_padding=False), i


@triton.jit
def masked_again(x, out):
    values, i = partly(x)
    tl.store(out + i, values * values + 3, mask=i < 40)


@triton.jit
def selected_away(x, out):
    values, i = partly(x)
    tl.store(out + i, tl.where((i < 40) & (values > 0), values, 0))


@triton.jit
def summed_when_selected(x, out):
    values, i = partly(x)
    tl.store(out, tl.sum(tl.where(i < 40, values, 0)))


@triton.jit
def computed(x, out):
    values, i = partly(x)
    tl.store(out + i, values * values + 3)


@triton.jit
def compared(x, out):
    values, i = partly(x)
    tl.store(out + i, tl.where(values > 0, 1, 2))


@triton.jit
def largest(x, out):
    values, _ = partly(x)
    tl.store(out, tl.max(values))


@triton.jit
def branched(x, out):
    values, _ = partly(x)
    if tl.sum(values) > 0:
        tl.store(out, 1)


@triton.jit
def addressed(x, out):
    values, _ = partly(x)
    tl.store(out + (tl.sum(values).to(tl.int32) & 7), 1)


@triton.jit
def multiplied(x, out):
    """The cube's undefined rows pass through the workspace to the vector cores."""
    rows, columns = tl.arange(0, 32)[:, None], tl.arange(0, 16)[None, :]
    left = tl.load(x + rows * 16 + columns, mask=rows < 20, care_padding=False) + 1
    product = tl.dot(left, tl.load(x + tl.arange(0, 16)[:, None] * 16 + columns))
    tl.store(out + rows * 16 + columns, product * 2, mask=rows < tl.load(x).to(tl.int32))


def ones(dtype):
    return np.ones(512, dtype), np.zeros(512, dtype)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("kernel", [masked_again, selected_away, summed_when_selected], ids=lambda k: k.__name__)
def test_unused_lanes_do_not_matter(run, kernel, dtype):
    assert run(kernel, 1, *ones(dtype)) == []


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (computed, "fills out[40:64] with"),
        (compared, "fills out[40:64] with"),
        (largest, "fills out[0] with"),
        (branched, "takes a branch"),
        (addressed, "computes an address"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_used_lanes_are_reported(run, kernel, words, dtype):
    [(finding, _)] = run(kernel, 1, *ones(dtype))
    assert finding.kind == "uninitialized" and words in finding.message


@pytest.mark.parametrize(("stored_rows", "expected"), [(20, []), (21, ["fills out[320:336] with"])])
def test_through_the_cube(run, stored_rows, expected):
    x, out = ones("float32")
    x[0] = stored_rows
    findings = run(multiplied, 1, x, out)
    assert len(findings) == len(expected)
    assert all(words in finding.message for (finding, _), words in zip(findings, expected, strict=True))
