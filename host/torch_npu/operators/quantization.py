"""Quantisation to 8-bit integers, and products of those."""

import torch
from torch import Tensor

from host.torch_npu.operators.lacking import refuse_any


def npu_quant_matmul(
    x1: Tensor,
    x2: Tensor,
    scale: Tensor,
    *,
    offset: Tensor | None = None,
    pertoken_scale: Tensor | None = None,
    bias: Tensor | None = None,
    output_dtype: torch.dtype | None = None,
    group_sizes: list[int] | None = None,
) -> Tensor:
    lacking = {
        f"inputs of {x1.dtype}": x1.dtype != torch.int8,
        "a scale packed by npu_trans_quant_param": not scale.is_floating_point(),
        "group_sizes": any(group_sizes or ()),
    }
    refuse_any("npu_quant_matmul", lacking)
    # float64 holds these sums exactly, and the CPU has no fast product of integers.
    wide = (operand.to(operand.device, torch.float64) for operand in (x1, x2))
    sums = torch.matmul(*wide).to(torch.int32)
    if bias is not None and not bias.is_floating_point():
        sums = sums + bias
    if output_dtype == torch.int32:
        return sums
    result = sums.float() * scale.float()
    if pertoken_scale is not None:
        result = result * pertoken_scale.float()[..., None]
    if offset is not None:
        result = result + offset.float()
    if bias is not None and bias.is_floating_point():
        result = result + bias.float()
    return _int8(result) if output_dtype in (None, torch.int8) else result.to(output_dtype)


def npu_dynamic_quant(
    input: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dst_type: torch.dtype | None = None,
    quant_mode: str = "pertoken",
) -> tuple[Tensor, Tensor]:
    lacking = {
        "group_index": group_index is not None,
        f"dst_type={dst_type}": dst_type not in (None, torch.int8),
        f"quant_mode={quant_mode!r}": quant_mode != "pertoken",
    }
    refuse_any("npu_dynamic_quant", lacking)
    x = input.float() if smooth_scales is None else input.float() * smooth_scales.float()
    scale = x.abs().amax(-1) / 127
    return _int8(x / scale[..., None]), scale


def _int8(values: Tensor) -> Tensor:
    return values.nan_to_num().round().clamp(-128, 127).to(torch.int8)
