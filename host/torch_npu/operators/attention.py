"""Fused attention."""

from itertools import product

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from host.torch_npu.operators.lacking import refuse_any

_UNLIMITED = 2**31 - 1
_ROWS_AT_ONCE = 128


def npu_fusion_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: int,
    input_layout: str,
    pse: Tensor | None = None,
    padding_mask: Tensor | None = None,
    atten_mask: Tensor | None = None,
    scale: float = 1.0,
    keep_prob: float = 1.0,
    pre_tockens: int = _UNLIMITED,
    next_tockens: int = _UNLIMITED,
    inner_precise: int = 0,
    prefix: list[int] | None = None,
    actual_seq_qlen: list[int] | None = None,
    actual_seq_kvlen: list[int] | None = None,
    sparse_mode: int = 0,
    gen_mask_parallel: bool = True,
    sync: bool = False,
    softmax_layout: str = "",
    sink: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor, int, int, int]:
    """Returns the output, each row's maximum and sum in 8 copies, and dropout's state, of which there is none."""
    length = query.shape[max(input_layout.find("S"), 0)]
    lacking = {
        f"input_layout={input_layout!r}": input_layout not in ("BNSD", "BSND", "BSH", "SBH"),
        "pse": pse is not None,
        "padding_mask": padding_mask is not None,
        "dropout": keep_prob != 1,
        f"sparse_mode={sparse_mode}": sparse_mode not in (0, 1, 2, 3),
        "a band of pre_tockens": atten_mask is not None and sparse_mode == 0 and pre_tockens < length,
        "a band of next_tockens": atten_mask is not None and sparse_mode == 0 and next_tockens < 0,
        "prefix": bool(prefix),
        "sequences of several lengths": bool(actual_seq_qlen or actual_seq_kvlen),
        "softmax_layout": bool(softmax_layout),
        "sink": sink is not None,
    }
    refuse_any("npu_fusion_attention", lacking)

    width = query.shape[-1] // head_num
    q, k = (_to_bnsd(tensor.float(), input_layout, width) for tensor in (query, key))
    v = _to_bnsd(value.float(), input_layout, value.shape[-1] // k.shape[1])  # its heads may be narrower
    k, v = (tensor.repeat_interleave(head_num // tensor.shape[1], dim=1) for tensor in (k, v))
    rows, columns = q.shape[2], k.shape[2]
    if atten_mask is not None and sparse_mode in (2, 3):
        # Causal, from the top left or the bottom right; the given mask is a fixed pattern.
        atten_mask = q.new_ones(rows, columns).triu(1 if sparse_mode == 2 else columns - rows + 1)
    hidden = None if atten_mask is None else atten_mask.bool()
    # It works in tiles, and keeps no scores for the backward pass: those of all heads may not fit in memory.
    output = scaled_dot_product_attention(q, k, v, None if hidden is None else ~hidden, scale=scale)
    output = _from_bnsd(output, input_layout).to(query.dtype).contiguous()
    row_max, row_sum = _row_statistics(q.detach() * scale, k.detach(), hidden)
    return output, row_max, row_sum, query.new_empty(0), 0, 0, 0


def _row_statistics(q: Tensor, k: Tensor, hidden: Tensor | None) -> tuple[Tensor, Tensor]:
    row_max, row_sum = (q.new_zeros(*q.shape[:3], 8) for _ in range(2))
    for batch, head, start in product(range(q.shape[0]), range(q.shape[1]), range(0, q.shape[2], _ROWS_AT_ONCE)):
        tile = batch, head, slice(start, start + _ROWS_AT_ONCE)
        scores = q[tile] @ k[batch, head].T
        if hidden is not None:
            scores.masked_fill_(hidden.expand(*q.shape[:3], k.shape[2])[tile], -torch.inf)
        row_max[tile] = largest = scores.amax(-1, keepdim=True)
        row_sum[tile] = scores.sub_(largest).exp_().sum(-1, keepdim=True)
    return row_max, row_sum


def _to_bnsd(tensor: Tensor, layout: str, width: int) -> Tensor:
    if layout == "BNSD":
        return tensor
    if layout != "BSND":
        tensor = tensor.reshape(*tensor.shape[:2], -1, width)
    return tensor.permute(1, 2, 0, 3) if layout == "SBH" else tensor.transpose(1, 2)


def _from_bnsd(tensor: Tensor, layout: str) -> Tensor:
    if layout == "BNSD":
        return tensor
    tensor = tensor.permute(2, 0, 1, 3) if layout == "SBH" else tensor.transpose(1, 2)
    return tensor if layout == "BSND" else tensor.flatten(2)
