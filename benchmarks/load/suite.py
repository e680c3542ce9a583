"""The suite that `shards` submits. Each test compiles a kernel of its own, and they differ in size."""

import os

import pytest
import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def softmax(x_ptr, out_ptr, COLUMNS: tl.constexpr, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * COLUMNS + columns
    x = tl.load(x_ptr + offsets, mask=columns < COLUMNS, other=-float("inf"))
    powers = tl.exp(x - tl.max(x))
    tl.store(out_ptr + offsets, powers / tl.sum(powers), mask=columns < COLUMNS)


@pytest.mark.parametrize("number", range(int(os.environ["TESTS"])))
def test_softmax(number):
    rows, columns = 64 << number % 5, 100 + 13 * number
    x = torch.randn(rows, columns).npu()
    out = torch.empty_like(x)
    softmax[(rows,)](x, out, columns, triton.next_power_of_2(columns))
    torch.testing.assert_close(out.cpu(), x.cpu().softmax(1))
