"""The kernel is right, but the compiler drops a mask that is not a range, and reads past the end."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def every_third(values, kept, length, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    wanted = (offsets < length) & (offsets % 3 == 0)
    block = tl.load(values + offsets, mask=wanted, other=0.0)  # warning: out-of-bounds
    tl.store(kept + offsets, block, mask=offsets < length)


values = torch.rand(100, device="npu")
kept = torch.empty_like(values)
every_third[(1,)](values, kept, len(values), BLOCK=128)
assert torch.equal(kept[::3], values[::3]) and not kept[1::3].any()
