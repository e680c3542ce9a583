"""With care_padding=False the masked lanes of the load have no value, and the sum takes them in."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def total(values, result, length, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    block = tl.load(values + offsets, mask=offsets < length, care_padding=False)
    tl.store(result, tl.sum(block))  # finding: uninitialized


total[(1,)](torch.rand(700, device="npu"), torch.zeros(1, device="npu"), 700, BLOCK=1024)
