"""Triton's dialect, apart from its pointers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reference import casts, printing, tensors
from reference.core import Core
from reference.dialects import library
from reference.elements import FUNCTIONS, high_product, unsigned
from reference.errors import Unsupported
from reference.steps import Step, runs
from reference.types import FLOATS, Array

_ELEMENTWISE = {"tt.precise_sqrt": "sqrt", "tt.precise_divf": "div", "tt.mod": "rem"}
_TOWARD_ZERO = 0


@runs("tt.get_program_id")
def program_id(core: Core, step: Step) -> int:
    return core.ids[step.integer("axis")]


@runs("tt.get_num_programs")
def program_count(core: Core, step: Step) -> int:
    return core.run.launch.grid[step.integer("axis")]


@runs("tt.make_range")
def make_range(core: Core, step: Step) -> Array:
    return np.arange(step.integer("start"), step.integer("end"), dtype=np.int32)


@runs("tt.splat", "tt.broadcast")
def broadcast(core: Core, step: Step, value: Array) -> Array:
    return np.broadcast_to(value, step.type.sizes())


@runs("tt.expand_dims", "tt.reshape")
def reshape(core: Core, step: Step, value: Array) -> Array:
    return value.reshape(step.type.sizes())


@runs("tt.trans")
def transpose(core: Core, step: Step, value: Array) -> Array:
    return value.transpose(step.integers("order"))


@runs("tt.cat")
def concatenate(core: Core, step: Step, *parts: Array) -> Array:
    return np.concatenate(parts)


@runs("tt.join")
def join(core: Core, step: Step, *parts: Array) -> Array:
    return np.stack(parts, -1)


@runs("tt.split")
def split(core: Core, step: Step, value: Array) -> Any:
    return value[..., 0], value[..., 1]


@runs("tt.flip")
def flip(core: Core, step: Step, value: Array) -> Array:
    return np.flip(value, step.integer("dim"))


@runs("tt.sort")
def sort(core: Core, step: Step, value: Array) -> Array:
    return tensors.sort(value, step.integer("dim"), step.flag("descending"))[0]


@runs("tt.gather")
def gather(core: Core, step: Step, values: Array, indices: Array) -> Array:
    return tensors.gather(values, indices, step.integer("axis"))


@runs("tt.histogram")
def histogram(core: Core, step: Step, values: Array) -> Array:
    return tensors.histogram(values, step.type.sizes()[0])


@runs("tt.bitcast")
def bitcast(core: Core, step: Step, value: Any) -> Any:
    if step.type.element.startswith("!tt.ptr"):
        return value
    return casts.bitcast(value, step.operand_types[0].dtype, step.type.dtype)


@runs("tt.fp_to_fp")
def convert(core: Core, step: Step, value: Array) -> Array:
    mode = "trunc" if step.integer("rounding", 1) == _TOWARD_ZERO else "rint"
    return value if core.run.widen else casts.narrowed(value, step.type.dtype, mode)


@runs(*_ELEMENTWISE)
def elementwise(core: Core, step: Step, *operands: Array) -> Any:
    return FUNCTIONS[_ELEMENTWISE[step.name]](*operands)


@runs("tt.clampf")
def clamp(core: Core, step: Step, value: Array, low: Array, high: Array) -> Any:
    if step.integer("propagateNan"):
        return np.minimum(np.maximum(value, low), high)
    return np.fmin(np.fmax(value, low), high)


@runs("tt.mulhiui")
def multiply_high(core: Core, step: Step, left: Array, right: Array) -> Any:
    return high_product(unsigned(left), unsigned(right))


@runs("tt.extern_elementwise")
def external(core: Core, step: Step, *operands: Array) -> Any:
    if not (routine := library.find(step.string("symbol"))):
        raise Unsupported(f"a call to {step.string('symbol')}")
    return routine(core, step, *operands)


@runs("tt.dot")
def dot(core: Core, step: Step, left: Array, right: Array, addend: Array) -> Any:
    product = tensors.matmul(left, right)
    return product + addend.astype(product.dtype)


@runs("tt.dot_scaled")
def dot_scaled(core: Core, step: Step, left: Array, right: Array, addend: Array, *scales: Array) -> Any:
    if left.dtype not in FLOATS or right.dtype not in FLOATS:
        raise Unsupported("tt.dot_scaled on packed floats")

    def scaled(values: Array, scale: Sequence[Array], kind: int) -> Array:
        """Each scale is a power of two for a group of the summed axis. Here it has no bias."""
        if not scale:
            return values
        factors = np.repeat(np.exp2(scale[0].astype(float)), values.shape[-1] // scale[0].shape[-1], -1)
        return core.held(step, values.astype(float) * factors, step.operand_types[kind].dtype)

    return dot(core, step, scaled(left, scales[:1], 0), scaled(right.mT, scales[1:], 1).mT, addend)


def _combiner(core: Core, step: Step) -> tensors.Combiner:
    def at_once(left: Sequence[Array], right: Sequence[Array]) -> list[Any]:
        return core.region(step.regions[0], [*left, *right])

    def one_by_one(left: Sequence[Array], right: Sequence[Array]) -> list[Any]:
        results = [np.empty_like(each) for each in left]
        for index in np.ndindex(left[0].shape):
            values = at_once(*([each[(*index, ...)] for each in side] for side in (left, right)))
            for result, value in zip(results, values, strict=True):
                result[index] = value
        return results

    return at_once if core.run.module.is_lanewise(step.body) else one_by_one


@runs("tt.reduce")
def reduce(core: Core, step: Step, *operands: Array) -> Any:
    return tensors.reduce(_combiner(core, step), [np.moveaxis(each, step.integer("axis"), 0) for each in operands])


@runs("tt.scan")
def scan(core: Core, step: Step, *operands: Array) -> Any:
    return tensors.scan(_combiner(core, step), operands, step.integer("axis"), step.flag("reverse"))


@runs("tt.print")
def show(core: Core, step: Step, *values: Array) -> None:
    for value in values or [None]:
        core.print(printing.printout(step.string("prefix"), value, hexadecimal=step.flag("hex")))


@runs("tt.assert")
def check(core: Core, step: Step, condition: Array) -> None:
    printing.check(condition, step.string("message"))


@runs("tt.custom")
def custom(core: Core, step: Step, *operands: Any) -> None:
    """One function does the work of all of a program's cores here, in order, so they need no flags."""
    name = step.string("op_name")
    if name not in ("sync_block_set", "sync_block_wait") and not (name == "sync_block_all" and core.run.blocks == 1):
        raise Unsupported(f"tt.custom {name}")
