"""Each program adds its block's sum to one total by a load and a store, where it needs tl.atomic_add."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def total(values, result, BLOCK: tl.constexpr):
    block = tl.load(values + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))
    tl.store(result, tl.load(result) + tl.sum(block))  # finding: race


total[(8,)](torch.rand(8 * 256, device="npu"), torch.zeros(1, device="npu"), BLOCK=256)
