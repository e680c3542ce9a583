"""Saves what a described launch wrote, and compares it with what was expected."""

import numpy as np

from host.described.files import write_tensor
from host.described.tensors import HostTensor, is_float
from host.session import Session
from npubolt.models.result import Finding, Output

# (rtol, atol). A few units in the last place for the short types; for float32, room for sums in another order.
TOLERANCES = {"float32": (1e-4, 1e-5), "float16": (2e-3, 1e-3), "bfloat16": (1.6e-2, 1e-2)}
LARGEST_SAVED_INPUT_BYTES = 16_000_000
_CHUNK_ELEMENTS = 1 << 20


def watch(session: Session, tensors: list[HostTensor]) -> None:
    """Have the next launch list its outputs. Random inputs are saved now, so that users can make golden values."""
    artifacts = session.assignment.artifacts
    for tensor in tensors:
        if tensor.is_random and tensor.array.nbytes <= LARGEST_SAVED_INPUT_BYTES:
            write_tensor(artifacts / f"inputs/{tensor.name}.npy", tensor.array)

    def output(tensor: HostTensor) -> Output:
        artifact = f"outputs/{tensor.name}.npy"
        write_tensor(artifacts / artifact, tensor.array)
        if message := mismatch(tensor):
            session.report(Finding(kind="mismatch", message=message))
        matches = None if tensor.expected is None else message is None
        return Output(
            name=tensor.name, shape=list(tensor.shape), dtype=tensor.dtype.name, artifact=artifact, matches=matches
        )

    def collect(written: list[str]) -> list[Output]:
        outputs = [output(t) for t in tensors if t.name in written or t.is_result or t.expected is not None]
        if message := _unchecked(outputs):
            session.report(Finding(kind="unchecked", severity="advice", message=message))
        return outputs

    session.collect_outputs = collect


def _unchecked(outputs: list[Output]) -> str | None:
    if not outputs:
        return "The kernel ran without a fault, but wrote to none of its arguments, so nothing was compared."
    if names := [output.name for output in outputs if output.matches is None]:
        return (
            f"The kernel wrote {', '.join(names)}, which was compared with nothing. To check the values, name a file "
            "of golden values as `expect` in `launch`."
        )
    return None


def mismatch(tensor: HostTensor) -> str | None:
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
