"""Plain torch in place of the parts of vLLM that vllm-ascend's tests take as references."""

from typing import Any

import torch
from torch import Tensor


def apply_top_k_top_p(logits: Tensor, k: Tensor | None, p: Tensor | None) -> Tensor:
    rising, places = logits.sort(-1)
    if k is not None:
        kth_largest = rising.gather(1, rising.shape[1] - k.long()[:, None])
        rising[rising < kth_largest] = -torch.inf
    if p is not None:
        in_tail = rising.softmax(-1).cumsum(-1) <= 1 - p[:, None]
        in_tail[:, -1] = False
        rising[in_tail] = -torch.inf
    return logits.scatter_(1, places, rising)


def padded(rows: list[list[int]], pad: int, dtype: torch.dtype, device: object, **ignored: object) -> Tensor:
    width = max(map(len, rows), default=0)
    return torch.tensor([row + [pad] * (width - len(row)) for row in rows], dtype=dtype, device=str(device))


def apply_all_penalties(
    logits: Tensor, prompts: Tensor, presence: Tensor, frequency: Tensor, repetition: Tensor, outputs: list[list[int]]
) -> Tensor:
    rows, vocabulary = logits.shape

    def counts(tokens: Tensor) -> Tensor:
        tokens = tokens.where(tokens != -1, vocabulary)
        return tokens.new_zeros(rows, vocabulary + 1).scatter_add_(1, tokens, torch.ones_like(tokens))[:, :-1]

    in_output = counts(padded(outputs, vocabulary, torch.int64, logits.device))
    factor = torch.where(counts(prompts) + in_output > 0, repetition[:, None], 1.0)
    repeated = torch.where(logits > 0, logits / factor, logits * factor)
    return logits.copy_(repeated - frequency[:, None] * in_output - presence[:, None] * (in_output > 0))


def l2norm(x: Tensor, eps: float = 1e-6) -> Tensor:
    return (x.float() * (x.float().square().sum(-1, keepdim=True) + eps).rsqrt()).to(x.dtype)


class GatedDeltaNetAttention:
    def fix_query_key_value_ordering(self: Any, mixed_qkvz: Tensor, mixed_ba: Tensor) -> tuple[Tensor, ...]:
        tokens, group = len(mixed_qkvz), self.num_v_heads // self.num_k_heads
        widths = [self.head_k_dim] * 2 + [group * self.head_v_dim] * 2
        query, key, *values = mixed_qkvz.view(tokens, self.num_k_heads, -1).split(widths, -1)
        gates = mixed_ba.view(tokens, self.num_k_heads, -1).chunk(2, -1)
        values = [each.reshape(tokens, -1, self.head_v_dim) for each in values]
        return query, key, *values, *(each.flatten(1) for each in gates)
