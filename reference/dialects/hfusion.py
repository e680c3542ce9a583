"""The HFusion dialect: linalg's named operations, with the vendor's further functions."""

from typing import Any

import numpy as np

from reference import casts, printing, tensors
from reference.core import Core
from reference.dialects import library
from reference.elements import ATOMICS, FUNCTIONS, unsigned
from reference.steps import Step, runs
from reference.types import Array

_OTHER_NAMES = {
    **{f"v{name}": name for name in ("not", "or", "and", "xor")},
    **{f"{name}f": name for name in ("min", "max", "minnum", "maxnum", "pow")},
    **{f"{name}si": name for name in ("shr", "ceildiv", "floordiv")},
    **{f"{name}i": name for name in ("abs", "shl", "pow")},
    "shrui": "shru",
    "ceildivui": "ceildivu",
    "mod": "rem",
    "modui": "remu",
    "divfhp": "div",
}
_ALL_CHANNELS = -1


@runs("hfusion.elemwise_unary", "hfusion.elemwise_binary", aliases=True)
def elementwise(core: Core, step: Step, *operands: Any) -> Any:
    name = step.enum("fun")
    return core.deliver(step, operands[-1:], [FUNCTIONS[_OTHER_NAMES.get(name, name)](*map(core.read, operands[:-1]))])


@runs("hfusion.compare", aliases=True)
def compare(core: Core, step: Step, left: Any, right: Any, output: Any) -> Any:
    function = FUNCTIONS[step.enum("compare_fn").removeprefix("v")]
    return core.deliver(step, [output], [function(core.read(left), core.read(right))])


@runs("hfusion.select", aliases=True)
def select(core: Core, step: Step, *operands: Any) -> Any:
    return core.deliver(step, operands[-1:], [np.where(*map(core.read, operands[:-1]))])


@runs("hfusion.cast", aliases=True)
def cast(core: Core, step: Step, source: Any, output: Any) -> Any:
    return core.deliver(step, [output], [casts.convert(step, core.read(source), widen=core.run.widen)])


@runs("hfusion.bitcast", aliases=True)
def bitcast(core: Core, step: Step, source: Any, output: Any) -> Any:
    types = step.operand_types[0].dtype, step.operand_types[1].dtype
    return core.deliver(step, [output], [casts.bitcast(core.read(source), *types)])


@runs("hfusion.load", "hfusion.store", aliases=True)
def move(core: Core, step: Step, source: Any, output: Any) -> Any:
    value, kind = core.read(source), step.enum("atomic_kind", "none")
    return core.deliver(step, [output], [value if kind == "none" else ATOMICS[kind](core.read(output), value)])


@runs("hfusion.arange", aliases=True)
def arange(core: Core, step: Step, *operands: Any) -> Any:
    offset, strides, (output,) = step.groups(operands)
    return core.deliver(step, [output], [tensors.ramp(output.shape, offset, strides)])


@runs("hfusion.reduce_with_index", aliases=True)
def reduce_with_index(core: Core, step: Step, *operands: Any) -> Any:
    inputs, outputs = step.groups(operands)
    kind, (axis,) = step.enum("reduce_kind"), step.integers("dimensions")
    values, indices = core.read(inputs[0]), core.read(inputs[1]) if len(inputs) > 1 else None
    values = unsigned(values) if kind.endswith("ui") or step.flag("unsigned_src") else values
    found = tensors.extremum(values, indices, axis, largest="max" in kind, leftmost=step.flag("tie_break_left"))
    return core.deliver(step, outputs, [each.squeeze(axis) for each in found])


@runs("hfusion.gather", aliases=True)
def gather(core: Core, step: Step, source: Any, indices: Any, output: Any) -> Any:
    return core.deliver(step, [output], [tensors.gather(core.read(source), core.read(indices), step.integer("axis"))])


@runs(*(f"hfusion.{name}" for name in ("isinf", "isnan", "isfinite", "signbit", "erfinv", "cyl_bessel_i0", "hypot")))
def function(core: Core, step: Step, *operands: Array) -> Any:
    return FUNCTIONS[step.name.removeprefix("hfusion.")](*operands)


@runs("hfusion.interleave")
def interleave(core: Core, step: Step, *parts: Array) -> Array:
    return tensors.interleave(parts)


@runs("hfusion.deinterleave")
def deinterleave(core: Core, step: Step, values: Array) -> Any:
    channel = step.integer("channelIndex")
    return [values[..., each::2] for each in ((0, 1) if channel == _ALL_CHANNELS else (channel,))]


@runs("hfusion.flip")
def flip(core: Core, step: Step, values: Array) -> Array:
    return np.flip(values, step.integer("flip_axis", -1))


@runs("hfusion.cumsum", "hfusion.cumprod")
def cumulative(core: Core, step: Step, values: Array) -> Array:
    (axis,) = step.integers("cum_dims")
    return tensors.accumulate(np.add if "sum" in step.name else np.multiply, values, axis, step.flag("reverse"))


@runs("hfusion.sort")
def sort(core: Core, step: Step, values: Array) -> Any:
    return tensors.sort(values, step.integer("sort_axis"), step.flag("descending"))


@runs("hfusion.histogram")
def histogram(core: Core, step: Step, values: Array, mask: Any = None) -> Array:
    return tensors.histogram(values if mask is None else values[mask], step.integer("num_bins"))


@runs("hfusion.atomic_rmw", "hfusion.atomic_xchg", "hivm.hir.atomic_rmw", "hivm.hir.atomic_xchg", aliases=True)
def atomic(core: Core, step: Step, source: Any, target: Any, mask: Any = None) -> Array:
    old = core.read(target)
    new = ATOMICS[step.enum("atomic_kind", "xchg")](old, core.read(source))
    core.write(step, target, new if mask is None else np.where(core.read(mask), new, old))
    if step.name.endswith("xchg") and step.operand_types[0].buffer:
        core.write(step, source, old)
    return old


@runs("hfusion.atomic_cas", "hivm.hir.atomic_cas", aliases=True)
def compare_and_swap(core: Core, step: Step, expected: Any, new: Any, target: Any) -> Array:
    old = core.read(target)
    core.write(step, target, np.where(old == core.read(expected), core.read(new), old))
    return old


@runs("hfusion.indirect_load", "hivm.hir.indirect_load")
def indirect_load(core: Core, step: Step, base: Any, offsets: Any, output: Any, *rest: Any) -> Any:
    value = library.indirect_load(core, step, base, core.read(offsets), *map(core.read, rest))
    return core.deliver(step, [output], [value])


@runs("hfusion.indirect_store", "hivm.hir.indirect_store")
def indirect_store(core: Core, step: Step, base: Any, *rest: Any) -> None:
    library.indirect_store(core, step, base, *map(core.read, rest))


@runs("hfusion.print")
def show(core: Core, step: Step, value: Array) -> None:
    core.print(printing.printout(step.string("prefix"), value, hexadecimal=step.flag("hex")))
