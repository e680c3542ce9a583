"""Softmax over rows. There are as many programs as vector cores, and each takes its share of the rows."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl
from triton.runtime import driver


@triton.jit
def softmax(scores, weights, rows, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        values = tl.load(scores + row * columns + column, mask=column < columns, other=-float("inf"))
        powers = tl.exp(values - tl.max(values, axis=0))
        tl.store(weights + row * columns + column, powers / tl.sum(powers, axis=0), mask=column < columns)


cores = driver.active.utils.get_device_properties(0)["num_vectorcore"]
scores = torch.randn(1000, 900, device="npu")
weights = torch.empty_like(scores)
softmax[(cores,)](scores, weights, *scores.shape, BLOCK=1024)
torch.testing.assert_close(weights, torch.softmax(scores, dim=1))
print(f"softmax on {cores} vector cores matches torch")
