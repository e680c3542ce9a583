"""Tensors on the CPU among a kernel's arguments.

triton-ascend 3.2.0 passes their addresses on unchecked, so they do no harm until the kernel touches one.
"""

from collections.abc import Sequence
from dataclasses import replace

from npubolt.models.execution import Outcome, Tensor, Value
from npubolt.models.result import Finding
from simulator.trace import Traces

_MARK = " (on the CPU)"


def out_of_reach(tensor: Tensor) -> Tensor:
    """With no bytes, so that every executor finds any access to it."""
    return replace(
        tensor, name=tensor.name + _MARK, storage_address=tensor.address, storage_bytes=0, shape=(0,), strides=None
    )


def blamed(outcome: Outcome[Traces], arguments: Sequence[Value]) -> Outcome[Traces]:
    """Such an access is the launch's fault, not the kernel's, and it ends the launch as on the device."""
    names = [each.name for each in arguments if isinstance(each, Tensor) and each.name.endswith(_MARK)]
    touched = {name: found for name in names for found in outcome.findings if f" {name}" in found.message}
    if not touched:
        return outcome
    return replace(outcome, findings=[_finding(name, access) for name, access in touched.items()], stopped=True)


def _finding(name: str, access: Finding) -> Finding:
    touch = f"{name.removesuffix(_MARK)} is on the CPU, and the kernel reaches for it at {access.file}:{access.line}."
    return Finding(kind="bad-launch", message=f'{touch} Move it with .npu() or .to("npu").')
