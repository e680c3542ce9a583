"""Every change that the host makes to torch, each with its reason.

tests/host/inside/check_torch.py fails when the code that they rely on changes.
"""

from typing import Any

import torch

from host.device import recurrent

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
    for name, kernel in recurrent.KERNELS.items():
        _aten.impl(name, kernel, "PrivateUse1")  # type: ignore[no-untyped-call]
