"""torch_npu's fused operators that kernels are most often compared with, in plain torch. They compute in float32."""

import torch
from torch import Tensor

from worker.host.errors import unsupported

_UNLIMITED = 2**31 - 1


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
    sparse_mode: int = 0,
    **others: object,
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
        **{name: bool(given) for name, given in others.items()},
    }
    if names := [name for name, used in lacking.items() if used]:
        message = f"npubolt's torch_npu.npu_fusion_attention lacks {', '.join(names)}. Compare with plain torch."
        raise unsupported(NotImplementedError, message)

    width = query.shape[-1] // head_num
    q, k, v = (_to_bnsd(tensor.float(), input_layout, width) for tensor in (query, key, value))
    k, v = (tensor.repeat_interleave(head_num // tensor.shape[1], dim=1) for tensor in (k, v))
    rows, columns = q.shape[2], k.shape[2]
    if atten_mask is None:
        atten_mask = q.new_zeros(())
    elif sparse_mode in (2, 3):  # causal, from the top left or the bottom right; the given mask is a fixed pattern
        atten_mask = q.new_ones(rows, columns).triu(1 if sparse_mode == 2 else columns - rows + 1)
    hidden = atten_mask.bool().expand(*q.shape[:3], columns)
    # A head at a time: the scores of all of them may not fit in memory.
    heads = [
        _attend(q[batch, head], k[batch, head], v[batch, head], hidden[batch, head], scale)
        for batch in range(q.shape[0])
        for head in range(head_num)
    ]
    output, row_max, row_sum = (torch.stack(part).view(*q.shape[:3], -1) for part in zip(*heads, strict=True))
    output = _from_bnsd(output, input_layout).to(query.dtype).contiguous()
    return output, row_max.repeat(1, 1, 1, 8), row_sum.repeat(1, 1, 1, 8), query.new_empty(0), 0, 0, 0


def _attend(q: Tensor, k: Tensor, v: Tensor, hidden: Tensor, scale: float) -> tuple[Tensor, Tensor, Tensor]:
    scores = (q * scale @ k.T).masked_fill(hidden, -torch.inf)
    row_max = scores.detach().amax(-1, keepdim=True)
    weights = (scores - row_max).exp()
    row_sum = weights.sum(-1, keepdim=True)
    return weights @ v / row_sum, row_max, row_sum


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


def npu_rms_norm(self: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    x = self.float()
    reciprocal = (x.square().mean(list(range(-gamma.dim(), 0)), keepdim=True) + epsilon).rsqrt()
    return (x * reciprocal * gamma.float()).to(self.dtype), reciprocal


def npu_swiglu(self: Tensor, dim: int = -1) -> Tensor:
    gate, up = self.float().chunk(2, dim)
    return (torch.nn.functional.silu(gate) * up).to(self.dtype)


FUNCTIONS = {function.__name__: function for function in (npu_fusion_attention, npu_rms_norm, npu_swiglu)}
