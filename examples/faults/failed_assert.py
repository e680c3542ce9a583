"""A device assertion names its message, line and program."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def roots(values, results, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    block = tl.load(values + offsets)
    tl.device_assert(block >= 0, "no root of a negative number")  # finding: assert
    tl.store(results + offsets, tl.sqrt(block))


values = torch.linspace(3, -1, 256, device="npu")
roots[(4,)](values, torch.empty_like(values), BLOCK=64)
