"""Prints and assertions, worded as the device's library and the simulator word them."""

import numpy as np

from reference.elements import unsigned
from reference.errors import Fault
from reference.types import BOOL, FLOATS, Array


def printout(prefix: str, values: Array | None, *, hexadecimal: bool) -> str:
    if values is None:
        return f"{prefix}\n"
    if values.ndim <= 2:
        return f"{prefix}\n{_matrix(values, hexadecimal)}\n"
    slices = (
        f"({', '.join(map(str, index))}, :, :):\n{_matrix(values[index], hexadecimal)}\n"
        for index in np.ndindex(values.shape[:-2])
    )
    return f"{prefix}\n{''.join(slices)}"


def _matrix(values: Array, hexadecimal: bool) -> str:
    if values.ndim == 2:
        return "[" + ",\n".join(_matrix(row, hexadecimal) for row in values) + "]"
    if values.dtype in FLOATS:
        numbers = values.astype(float).ravel().tolist()
        words = [number.hex().upper() if hexadecimal else f"{number:f}" for number in numbers]
    else:
        whole = unsigned(values) if hexadecimal or values.dtype == BOOL else values
        words = [f"{number:X}" if hexadecimal else str(number) for number in whole.ravel().tolist()]
    return f"[{','.join(words)}]" if values.ndim else words[0]


def check(condition: Array, message: str) -> None:
    if not np.all(condition):
        raise Fault("assert", f"The kernel fails an assertion{f': {message}' if message else '.'}")
