"""Functions that Triton's adapter only declares, and leaves to the vendor's compiler."""

import re
import string
from collections.abc import Callable
from typing import Any

import numpy as np

from compiler.ir import syntax
from reference import printing, tensors
from reference.core import Core
from reference.dialects.memref import element_offsets
from reference.elements import FUNCTIONS
from reference.memory import View
from reference.steps import Step
from reference.types import Array

_MATH = re.compile(r"__hmf_(\w+?)(?:f|Dh|Db|i|_fp32|_fp16|_bf16)?")
_OTHER_NAMES = {"recip": "rec", "nearbyint": "rint", "fabs": "abs", "finite": "isfinite", "fmod": "rem"}


def find(name: str) -> Callable[..., Any] | None:
    """The rule for a call to this function."""
    if math := _MATH.fullmatch(name):
        whole = name.removeprefix("__hmf_")
        function = FUNCTIONS.get(whole) or FUNCTIONS.get(_OTHER_NAMES.get(math[1], math[1]))
        return (lambda core, step, *operands: function(*operands)) if function else None
    return _ROUTINES.get(name.rstrip(string.digits).removesuffix("_"))


def _declaration(core: Core, step: Step) -> Step:
    return core.run.module.symbol(syntax.symbol(step.attributes["callee"]))


def _print(core: Core, step: Step, *values: Array) -> None:
    declared = _declaration(core, step)
    for value in values or [None]:
        core.print(printing.printout(declared.string("prefix"), value, hexadecimal=declared.flag("hex")))


def _assert(core: Core, step: Step, condition: Array) -> None:
    printing.check(condition, _declaration(core, step).string("msg"))


def indirect_load(core: Core, step: Step, base: View, offsets: Array, mask: Any = True, other: Any = 0) -> Array:
    mask = np.broadcast_to(np.asarray(mask) != 0, offsets.shape)
    result = np.array(np.broadcast_to(core.held(step, other, base.dtype), offsets.shape))
    if mask.any():
        result[mask] = base.storage.gather(base.dtype, element_offsets(base, offsets[mask], "reads"))
    return result


def indirect_store(core: Core, step: Step, base: View, offsets: Array, values: Array, mask: Any = True) -> None:
    mask = np.broadcast_to(np.asarray(mask) != 0, offsets.shape)
    if mask.any():
        core.scatter(step, base.storage, base.dtype, element_offsets(base, offsets[mask], "writes"), values[mask])


def _cumulative(function: np.ufunc) -> Callable[..., Array]:
    return lambda core, step, values, axis, reverse=False: tensors.accumulate(function, values, int(axis), reverse)


_ROUTINES: dict[str, Callable[..., Any]] = {
    "triton_print": _print,
    "triton_assert": _assert,
    "triton_cumsum": _cumulative(np.add),
    "triton_cumprod": _cumulative(np.multiply),
    "triton_sort": lambda core, step, values, axis, descending: tensors.sort(values, int(axis), descending)[0],
    "triton_gather": lambda core, step, values, indices, axis: tensors.gather(values, indices, int(axis)),
    "triton_flip": lambda core, step, values, axis: np.flip(values, int(axis)),
    "triton_indirect_load": indirect_load,
    "triton_indirect_store": indirect_store,
}
