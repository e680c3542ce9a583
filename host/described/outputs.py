"""Saves what a described launch wrote, and compares it with what was expected."""

from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np

from host.described.files import write_tensor
from host.described.tensors import DescribedTensor, is_float
from host.session import Session
from npubolt.models.result import Finding, Output

# (rtol, atol). A few units in the last place for the short types; for float32, room for sums in another order.
TOLERANCES = {"float32": (1e-4, 1e-5), "float16": (2e-3, 1e-3), "bfloat16": (1.6e-2, 1e-2)}
LARGEST_SAVED_INPUT_BYTES = 16_000_000
_CHUNK_ELEMENTS = 1 << 20


def watch(session: Session, tensors: list[DescribedTensor]) -> AbstractContextManager[None]:
    """Launches in the block list their outputs. Random inputs are saved now, so that users can make golden values."""
    artifacts = session.assignment.artifacts
    for tensor in tensors:
        if tensor.is_random and tensor.array.nbytes <= LARGEST_SAVED_INPUT_BYTES:
            write_tensor(artifacts / f"inputs/{tensor.name}.npy", tensor.array)
    return session.launcher.checking_outputs(partial(_collect, artifacts, tensors))


def _collect(artifacts: Path, tensors: list[DescribedTensor], written: list[str]) -> tuple[list[Output], list[Finding]]:
    outputs, findings = [], []
    for tensor in tensors:
        if tensor.name not in written and not tensor.is_result and tensor.expected is None:
            continue
        output = Output(
            name=tensor.name, shape=list(tensor.shape), dtype=tensor.dtype.name, artifact=f"outputs/{tensor.name}.npy"
        )
        write_tensor(artifacts / output.artifact, tensor.array)
        if message := mismatch(tensor):
            findings.append(Finding(kind="mismatch", message=message))
        output.matches = None if tensor.expected is None else message is None
        outputs.append(output)
    if message := _unchecked(outputs):
        findings.append(Finding(kind="unchecked", severity="advice", message=message))
    return outputs, findings


def _unchecked(outputs: list[Output]) -> str | None:
    if not outputs:
        return "The kernel ran without a fault, but wrote to none of its arguments, so nothing was compared."
    if names := [output.name for output in outputs if output.matches is None]:
        return (
            f"The kernel wrote {', '.join(names)}, which was compared with nothing. To check the values, name a file "
            "of golden values as `expect` in `launch`."
        )
    return None


def mismatch(tensor: DescribedTensor) -> str | None:
    """Says how the tensor differs from what was expected, if it does."""
    if tensor.expected is None:
        return None
    rtol, atol = TOLERANCES.get(tensor.dtype.name, (0, 0))
    rtol, atol = rtol if tensor.rtol is None else tensor.rtol, atol if tensor.atol is None else tensor.atol
    actual, expected = tensor.array.reshape(-1), tensor.expected.reshape(-1)
    # float64 cannot tell neighbouring 64-bit integers apart.
    exact = not (rtol or atol or is_float(actual.dtype) or is_float(expected.dtype))
    count, worst, worst_error = 0, 0, -1.0
    for start in range(0, actual.size, _CHUNK_ELEMENTS):
        chunk = slice(start, start + _CHUNK_ELEMENTS)
        with np.errstate(invalid="ignore", over="ignore"):
            got, want = actual[chunk].astype(np.float64), expected[chunk].astype(np.float64)
            wrong = actual[chunk] != expected[chunk] if exact else ~np.isclose(got, want, rtol, atol, equal_nan=True)
            errors = np.where(wrong, np.nan_to_num(np.abs(got - want), nan=np.inf), -1)
        count += int(wrong.sum())
        if errors.max() > worst_error:
            worst, worst_error = start + int(errors.argmax()), float(errors.max())
    if count == 0:
        return None
    index = [int(coordinate) for coordinate in np.unravel_index(worst, tensor.shape)]
    return (
        f"{count:,} of the {actual.size:,} elements of {tensor.name} differ from `expect` (rtol {rtol:g}, atol "
        f"{atol:g}). The worst is {tensor.name}{index}: {actual[worst]!s}, where {expected[worst]!s} was expected."
    )
