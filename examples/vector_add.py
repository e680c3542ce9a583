"""Vector addition: the smallest whole kernel. Each program adds one block, and a mask guards the last."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def vector_add(left, right, total, length, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    valid = offsets < length
    tl.store(total + offsets, tl.load(left + offsets, mask=valid) + tl.load(right + offsets, mask=valid), mask=valid)


length = 250_000
left, right = torch.rand(length, device="npu"), torch.rand(length, device="npu")
total = torch.empty_like(left)
vector_add[(triton.cdiv(length, 4096),)](left, right, total, length, BLOCK=4096)
torch.testing.assert_close(total, left + right)
print(f"all {length:,} sums are right")
