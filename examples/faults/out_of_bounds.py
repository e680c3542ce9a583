"""The load has a mask and the store has none, so the last program writes past the end."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def negate(values, negated, length, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    block = tl.load(values + offsets, mask=offsets < length, other=0.0)
    tl.store(negated + offsets, -block)  # finding: out-of-bounds


values = torch.rand(3000, device="npu")
negate[(3,)](values, torch.empty_like(values), len(values), BLOCK=1024)
