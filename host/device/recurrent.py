"""The fused cells of LSTM and GRU layers.

Their workspaces are laid out as torch's are on CUDA, since a library may replace only one direction of a cell.
"""

from collections.abc import Callable

import torch
from torch import Tensor


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(
    from_input: Tensor,
    from_hidden: Tensor,
    memory: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    i, f, g, o = (_biased(from_input, input_bias) + _biased(from_hidden, hidden_bias)).chunk(4, -1)
    i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    memory = f * memory + i * g
    return o * memory.tanh(), memory, torch.cat([i, f, g, o], -1)


def _lstm_cell_backward(
    d_hidden: Tensor | None, d_memory: Tensor | None, old: Tensor, new: Tensor, workspace: Tensor, has_bias: bool
) -> tuple[Tensor, Tensor, Tensor | None]:
    d_hidden, d_memory = (torch.zeros_like(new) if each is None else each for each in (d_hidden, d_memory))
    i, f, g, o = workspace.float().chunk(4, -1)
    squashed = new.float().tanh()
    d_new = d_memory + d_hidden * o * (1 - squashed**2)
    d_i, d_f, d_g = d_new * g * i * (1 - i), d_new * old * f * (1 - f), d_new * i * (1 - g**2)
    d_gates = torch.cat([d_i, d_f, d_g, d_hidden * squashed * o * (1 - o)], -1).to(new.dtype)
    return d_gates, (d_new * f).to(new.dtype), d_gates.sum(0) if has_bias else None


def _gru_cell(
    from_input: Tensor,
    from_hidden: Tensor,
    hidden: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    x, h = _biased(from_input, input_bias).chunk(3, -1), _biased(from_hidden, hidden_bias).chunk(3, -1)
    reset, update = (x[0] + h[0]).sigmoid(), (x[1] + h[1]).sigmoid()
    candidate = (x[2] + reset * h[2]).tanh()
    return torch.lerp(candidate, hidden, update), torch.cat([reset, update, candidate, hidden, h[2]], -1)


def _gru_cell_backward(
    d_hidden: Tensor, workspace: Tensor, has_bias: bool
) -> tuple[Tensor, Tensor, Tensor, Tensor | None, Tensor | None]:
    reset, update, candidate, hidden, recalled = workspace.float().chunk(5, -1)
    d_candidate = d_hidden * (1 - update) * (1 - candidate**2)
    d_reset = d_candidate * recalled * reset * (1 - reset)
    d_update = d_hidden * (hidden - candidate) * update * (1 - update)
    d_x, d_h = (
        torch.cat([d_reset, d_update, last], -1).to(workspace.dtype) for last in (d_candidate, d_candidate * reset)
    )
    d_old = (d_hidden * update).to(workspace.dtype)
    return (d_x, d_h, d_old, d_x.sum(0), d_h.sum(0)) if has_bias else (d_x, d_h, d_old, None, None)


KERNELS: dict[str, Callable[..., object]] = {
    "_thnn_fused_lstm_cell": _lstm_cell,
    "_thnn_fused_lstm_cell_backward_impl": _lstm_cell_backward,
    "_thnn_fused_gru_cell": _gru_cell,
    "_thnn_fused_gru_cell_backward": _gru_cell_backward,
}
