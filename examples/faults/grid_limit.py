"""A program for each row is more than the device launches."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def number_rows(rows):
    tl.store(rows + tl.program_id(0), tl.program_id(0))


number_rows[(100_000,)](torch.empty(100_000, dtype=torch.int32, device="npu"))  # finding: grid-limit
