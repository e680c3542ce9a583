"""A sum is right in float32, and stalls at 2,048 in float16. Accuracy names the line that loses it."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def long_sum(x, out, N: tl.constexpr, SUM: tl.constexpr):
    lanes = tl.arange(0, 256)
    partial = tl.full((256,), 2000, SUM)
    for start in range(0, N, 256):
        partial += tl.load(x + start + lanes).to(SUM)
    tl.store(out + lanes, partial.to(tl.float32))


x = torch.rand(65536, dtype=torch.float16, device="npu")
for kind in (tl.float32, tl.float16):
    out = torch.empty(256, device="npu")
    long_sum[(1,)](x, out, len(x), kind)
    torch.testing.assert_close(out, 2000 + x.float().view(-1, 256).sum(0))  # finding: exception
