"""Every change that the host makes to torch, each with its reason.

tests/host/inside/check_torch.py fails when the code that they rely on changes.
"""

from typing import Any

import torch
from torch import Tensor

_aten = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]


def patch_torch() -> None:
    _run_compiled_graphs_as_they_are()
    _supply_recurrent_cells()


def _run_compiled_graphs_as_they_are() -> None:
    """Inductor has no code generator for the device. Dynamo still traces, so what it cannot trace fails here too."""

    def uncompiled(self: object, graph: Any, inputs: object, **options: object) -> Any:
        return graph.forward

    torch._TorchCompileInductorWrapper.__call__ = uncompiled  # type: ignore[method-assign, assignment]


def _supply_recurrent_cells() -> None:
    """On any accelerator, LSTM and GRU layers call fused cells, of which the CPU has none."""
    for key in ("AutogradPrivateUse1", "PrivateUse1"):
        for name, cell in (("_thnn_fused_lstm_cell", _lstm_cell), ("_thnn_fused_gru_cell", _gru_cell)):
            _aten.impl(name, cell, key)  # type: ignore[no-untyped-call]


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(
    from_input: Tensor, from_hidden: Tensor, memory: Tensor, *biases: Tensor | None
) -> tuple[Tensor, Tensor, Tensor]:
    gates = from_input + from_hidden
    for bias in biases:
        gates = _biased(gates, bias)
    i, f, g, o = gates.chunk(4, -1)
    memory = f.sigmoid() * memory + i.sigmoid() * g.tanh()
    return o.sigmoid() * memory.tanh(), memory, gates


def _gru_cell(
    from_input: Tensor,
    from_hidden: Tensor,
    hidden: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    x, h = _biased(from_input, input_bias).chunk(3, -1), _biased(from_hidden, hidden_bias).chunk(3, -1)
    reset, update = (x[0] + h[0]).sigmoid(), (x[1] + h[1]).sigmoid()
    return torch.lerp((x[2] + reset * h[2]).tanh(), hidden, update), from_input
