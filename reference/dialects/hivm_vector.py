"""HIVM's vector operations, on tensors and on buffers. Scratch buffers are left alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reference import casts, tensors
from reference.core import Core
from reference.dialects import arith
from reference.elements import FUNCTIONS, unsigned
from reference.memory import View
from reference.steps import Step, runs
from reference.types import FLOATS, Array, bits_type

_SAME_NAME = "exp abs relu rsqrt sqrt tanh sin cos erf rec not add mul sub div max min or and xor shl shr pow"
_FUNCTIONS = {
    **{f"hivm.hir.v{name}": name for name in _SAME_NAME.split()},
    "hivm.hir.vln": "log",
    "hivm.hir.vmod": "rem",
    "hivm.hir.vmodui": "remu",
    "hivm.hir.vsel": "select",
}
_BITWISE = ("not", "or", "and", "xor")
_REDUCTIONS = {"sum": "add", "prod": "mul", "any": "or", "all": "and", "xori": "xor", "ori": "or", "andi": "and"}


def _operands(core: Core, step: Step, operands: Sequence[Any]) -> tuple[list[Array], Sequence[Any]]:
    """The sources, transposed if they are to be, and the destinations."""
    sources, destinations, *_ = step.groups(operands)
    order = step.integers("transpose")
    values = [core.read(source) for source in sources]
    return [value.transpose(order) if order and value.ndim else value for value in values], destinations


@runs(*_FUNCTIONS, aliases=True)
def elementwise(core: Core, step: Step, *operands: Any) -> Any:
    values, outputs = _operands(core, step, operands)
    name, dtype = _FUNCTIONS[step.name], step.operand_types[0].dtype
    if name in _BITWISE and dtype in FLOATS:
        bits = FUNCTIONS[name](*(casts.bitcast(value, dtype, bits_type(dtype)) for value in values))
        return core.deliver(step, outputs, [np.asarray(bits).view(dtype)])
    if "false" in (step.attributes.get("isSigned"), step.attributes.get("is_signed")):
        values = [unsigned(value) for value in values]
    return core.deliver(step, outputs, [FUNCTIONS[name](*values)])


@runs("hivm.hir.vcmp", aliases=True)
def compare(core: Core, step: Step, *operands: Any) -> Any:
    values, outputs = _operands(core, step, operands)
    if step.attributes.get("is_signed") == "false":
        values = [unsigned(value) for value in values]
    return core.deliver(step, outputs, [FUNCTIONS[step.enum("compare_mode", "eq")](*values)])


@runs("hivm.hir.vcast", aliases=True)
def cast(core: Core, step: Step, *operands: Any) -> Any:
    (value,), outputs = _operands(core, step, operands)
    return core.deliver(step, outputs, [casts.convert(step, value, widen=core.run.widen)])


@runs("hivm.hir.bitcast", aliases=True)
def bitcast(core: Core, step: Step, value: Any) -> Any:
    if type(value) is View:
        return value.retyped(step.type.dtype)
    return casts.bitcast(value, step.operand_types[0].dtype, step.type.dtype)


@runs("hivm.hir.vmulext", "hivm.hir.vmulextui", "hivm.hir.vmulextended", aliases=True)
def multiply_extended(core: Core, step: Step, *operands: Any) -> Any:
    factors, outputs = _operands(core, step, operands)
    return core.deliver(step, outputs, arith.multiply_extended(core, step, *factors))


@runs("hivm.hir.vbrc", aliases=True)
def broadcast(core: Core, step: Step, source: Any, output: Any, *scratch: Any) -> Any:
    return core.deliver(step, [output], [core.read(source)])


@runs("hivm.hir.vreduce", aliases=True)
def reduce(core: Core, step: Step, *operands: Any) -> Any:
    (source,), outputs, _, indices = step.groups(operands)
    values, kind, axes = core.read(source), step.enum("arith"), step.integers("reduce_dims")
    values = unsigned(values) if step.flag("unsigned_src") else values
    if "with_index" in kind:
        given = core.read(indices[0]) if indices else None
        leftmost = kind.endswith("left") or step.flag("tie_break_left")
        return core.deliver(
            step, outputs, tensors.extremum(values, given, axes[0], largest="max" in kind, leftmost=leftmost)
        )
    if not values.size:
        return core.deliver(step, outputs, [core.read(outputs[0])])
    function = FUNCTIONS[_REDUCTIONS.get(kind, kind)]
    (total,) = tensors.reduce(lambda left, right: [function(left[0], right[0])], [tensors.leading(values, axes)])
    return core.deliver(step, outputs, [total.reshape(outputs[0].shape)])


@runs("hivm.hir.vtranspose", aliases=True)
def transpose(core: Core, step: Step, source: Any, output: Any, *scratch: Any) -> Any:
    return core.deliver(step, [output], [core.read(source).transpose(step.integers("permutation"))])


@runs("hivm.hir.varange", aliases=True)
def arange(core: Core, step: Step, *operands: Any) -> Any:
    (output,), offset, strides = step.groups(operands)
    return core.deliver(step, [output], [tensors.ramp(output.shape, offset, strides)])


@runs("hivm.hir.vinterleave", aliases=True)
def interleave(core: Core, step: Step, *operands: Any) -> Any:
    parts, outputs = _operands(core, step, operands)
    return core.deliver(step, outputs, [tensors.interleave(parts)])


@runs("hivm.hir.vdeinterleave", aliases=True)
def deinterleave(core: Core, step: Step, source: Any, *outputs: Any) -> Any:
    count, mode = step.integer("channel_num", 2), step.enum("index_mode", "ALL_CHANNELS")
    channels = range(count) if mode == "ALL_CHANNELS" else [int(mode.removeprefix("CHANNEL_"))]
    values = core.read(source)
    return core.deliver(step, outputs, [values[..., channel::count] for channel in channels])


@runs("hivm.hir.vflip", aliases=True)
def flip(core: Core, step: Step, source: Any, output: Any) -> Any:
    return core.deliver(step, [output], [np.flip(core.read(source), step.integer("flip_axis", -1))])


@runs("hivm.hir.vpad", aliases=True)
def pad(core: Core, step: Step, *operands: Any) -> Any:
    (source,), outputs, (value,), low, high = step.groups(operands)
    amounts = step.mixed("static_low", low), step.mixed("static_high", high)
    return core.deliver(step, outputs, [tensors.pad(core.read(source), *amounts, value)])


@runs("hivm.hir.vconcat", aliases=True)
def concatenate(core: Core, step: Step, *operands: Any) -> Any:
    parts = [core.read(part) for part in operands[:-1]]
    return core.deliver(step, operands[-1:], [np.concatenate(parts, step.integer("dim"))])


@runs("hivm.hir.vgather", aliases=True)
def gather(core: Core, step: Step, source: Any, indices: Any, output: Any, *scratch: Any) -> Any:
    axis = step.integer("gather_axis", -1)
    return core.deliver(step, [output], [tensors.gather(core.read(source), core.read(indices), axis)])


@runs("hivm.hir.vcumsum", "hivm.hir.vcumprod", aliases=True)
def cumulative(core: Core, step: Step, source: Any, output: Any, *scratch: Any) -> Any:
    function, (axis,) = np.add if "sum" in step.name else np.multiply, step.integers("cum_dims")
    return core.deliver(step, [output], [tensors.accumulate(function, core.read(source), axis, step.flag("reverse"))])


@runs("hivm.hir.vsort", aliases=True)
def sort(core: Core, step: Step, *operands: Any) -> Any:
    (values,), outputs = _operands(core, step, operands)
    return core.deliver(step, outputs, tensors.sort(values, step.integer("sort_axis", -1), step.flag("descending")))
