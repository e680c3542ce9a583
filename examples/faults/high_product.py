"""The kernel is right, but the compiler takes tl.umulhi for a signed product. Bisection names the pass."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def high_product(x, out):
    lanes = tl.program_id(0) * 32 + tl.arange(0, 32)
    values = tl.load(x + lanes)
    tl.store(out + lanes, tl.umulhi(values, values))


x = torch.arange(40, -24, -1, dtype=torch.int32, device="npu")
out = torch.empty_like(x)
high_product[(2,)](x, out)
expected = [(value % 2**32) ** 2 >> 32 for value in x.tolist()]
assert [value % 2**32 for value in out.tolist()] == expected, "the high halves are wrong"  # finding: exception
