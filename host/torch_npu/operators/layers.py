"""Norms, activations, rotary embeddings, convolution and casts."""

import torch
from torch import Tensor
from torch.nn import functional

from host.torch_npu.operators.lacking import refuse_any


def npu_rms_norm(self: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    x = self.float()
    reciprocal = (x.square().mean(list(range(-gamma.dim(), 0)), keepdim=True) + epsilon).rsqrt()
    return (x * reciprocal * gamma.float()).to(self.dtype), reciprocal


def npu_gemma_rms_norm(self: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    return npu_rms_norm(self, gamma.float() + 1, epsilon)


def npu_add_rms_norm(x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor, Tensor]:
    total = x1 + x2
    return *npu_rms_norm(total, gamma, epsilon), total


def npu_swiglu(self: Tensor, dim: int = -1) -> Tensor:
    gate, up = self.float().chunk(2, dim)
    return (functional.silu(gate) * up).to(self.dtype)


def npu_gelu(self: Tensor, *, approximate: str = "none") -> Tensor:
    return functional.gelu(self, approximate=approximate)


def npu_rotary_mul(
    self: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str = "half", rotate: Tensor | None = None
) -> Tensor:
    is_known = rotary_mode in ("half", "interleave")
    refuse_any("npu_rotary_mul", {f"rotary_mode={rotary_mode!r}": not is_known, "rotate": rotate is not None})
    x = self.float()
    if rotary_mode == "half":
        first, second = x.chunk(2, -1)
        rotated = torch.cat([-second, first], -1)
    else:
        rotated = torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)
    return (x * r1.float() + rotated * r2.float()).to(self.dtype)


def npu_conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    groups: int,
) -> Tensor:
    return functional.conv2d(input, weight, bias, stride, padding, dilation, groups)


def npu_dtype_cast(self: Tensor, dtype: torch.dtype) -> Tensor:
    return self.to(dtype, copy=True)


def npu_format_cast(self: Tensor, acl_format: int) -> Tensor:
    """The values are the same in every format. Here so is their order in memory, which only a kernel could tell."""
    return self.clone(memory_format=torch.contiguous_format)
