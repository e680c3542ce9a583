"""Printing, assertions, and the lock that orders programs."""

import numpy as np

from tests.simulator.templates.bench import BOOL, INT64, is_float
from tests.simulator.templates.faults import Fault
from tests.simulator.templates.trial import ALIGNED, PADDED, SKEWED, STRIDED, covers

_TEXT = b"100%d sure"
_BYTES = np.frombuffer(_TEXT, np.uint8)
PREFIX = (_BYTES.ctypes.data, len(_TEXT))
_HEAD = f"==> Logical Block 0\n{_TEXT.decode()}\n"


def on_both_cores(pattern, layouts, cases):
    return lambda draw: covers(pattern, layouts, "cube", cases)(covers(pattern, layouts, "vector", cases)(draw))


def _spelled(value, in_hex):
    if value.dtype == BOOL:
        return "FT"[int(value)]
    if is_float(value.dtype) and in_hex:
        digits, exponent = float(value).hex().upper().split("P")
        return f"{digits.rstrip('0').rstrip('.')}P{exponent}"
    if in_hex:
        return f"{int(value) % 2 ** max(32, 8 * value.itemsize):X}"
    return f"{float(value):f}" if is_float(value.dtype) else str(value)


def _listed(values, in_hex):
    if values.ndim > 2:
        heads = {index: f"({', '.join(map(str, index))}, :, :):\n" for index in np.ndindex(values.shape[:-2])}
        return "\n".join(head + _listed(values[index], in_hex) for index, head in heads.items())
    if values.ndim == 2:
        return "[" + ",\n".join(_listed(row, in_hex) for row in values) + "]"
    return "[" + ",".join(_spelled(value, in_hex) for value in values) + "]"


def _operand(trial, values, memory):
    return trial.fill(trial.place(values.dtype, values.shape, space={"gm": "GM", "ubuf": "UB"}[memory]), values)


def _small_shape(trial, rank):
    return (*(trial.between(1, 2) for _ in range(rank - 1)), trial.between(1, 40 // rank))


@on_both_cores("print_scalar_{T}_(?:gm|ubuf)", (ALIGNED,), 6)
def print_scalar(trial, dtype):
    value, in_hex = trial.scalar(dtype), trial.between(0, 1)
    trial.prints = f"{_HEAD}{_spelled(value, in_hex)}\n"
    trial.invoke(*PREFIX, value, in_hex)


@on_both_cores("print_{N}d_{T}_(gm|ubuf)", (ALIGNED, PADDED, SKEWED, STRIDED), 2)
def print_tensor(trial, rank, dtype, memory):
    trial.supports((ALIGNED, PADDED), when=dtype == BOOL)
    values, in_hex = trial.values(dtype, _small_shape(trial, rank)), trial.between(0, 1)
    source = _operand(trial, values, memory)
    if dtype == BOOL and source.offset:
        read = source.laid_out(shift=7 * source.offset)
        trial.misprints(Fault.BIT_OFFSET, lambda image: f"{_HEAD}{_listed(image[read], in_hex)}\n")
    trial.prints = f"{_HEAD}{_listed(values, in_hex)}\n"
    trial.invoke(*PREFIX, source, in_hex)


def _asserts(trial, holds):
    if not holds:
        trial.fails_with = f"Program 0 fails an assertion: {_TEXT.decode()}"
        trial.prints = None


@on_both_cores("assert_scalar_bool_(?:gm|ubuf)", (ALIGNED,), 8)
def assert_scalar(trial):
    holds = trial.scalar(BOOL)
    _asserts(trial, holds)
    trial.invoke(*PREFIX, holds)


@on_both_cores("assert_{N}d_{T}_(gm|ubuf)", (ALIGNED, PADDED, SKEWED, STRIDED), 8)
def assert_tensor(trial, rank, dtype, memory):
    values = np.ones(_small_shape(trial, rank), dtype)
    values.flat[trial.between(0, values.size - 1)] = trial.between(0, 1)
    _asserts(trial, values.all())
    trial.invoke(*PREFIX, _operand(trial, values, memory))


@covers("(sync_block_lock|sync_block_unlock|free_lock_var)(?:_with_subblock)?", (ALIGNED,))
def lock(trial, operation):
    """The word holds whose turn it is, and this is program 0."""
    turn = trial.between(0, 2) if operation == "free_lock_var" else 0
    word = trial.given(np.array([turn], INT64), "GM")
    trial.invoke(trial.expect(word, turn if operation == "sync_block_lock" else max(turn, 1), "elements"))
