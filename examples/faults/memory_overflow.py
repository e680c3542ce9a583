"""The blocks do not fit the Unified Buffer. The finding names a size that does."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def blend(first, second, blended, BLOCK: tl.constexpr):  # finding: memory-overflow
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(blended + offsets, 0.25 * tl.load(first + offsets) + 0.75 * tl.load(second + offsets))


first, second, blended = (torch.rand(65536, device="npu") for _ in range(3))
blend[(1,)](first, second, blended, BLOCK=65536)
