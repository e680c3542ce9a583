"""The linalg dialect. A region runs once, for all elements at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from compiler.ir import syntax
from reference import tensors
from reference.core import Core
from reference.dialects.affine import AffineMap, affine_map
from reference.steps import Step, runs
from reference.types import Array

# In generic form a named operation has the region that says what it does.
_ELEMENTWISE = "elemwise_unary elemwise_binary copy add sub mul div div_unsigned max min powf select abs ceil floor"
_ELEMENTWISE += " negf reciprocal round sqrt rsqrt square exp log tanh erf"


def _apply(core: Core, step: Step, indices: Sequence[Any], arguments: Sequence[Any]) -> list[Any]:
    outer, core.indices = core.indices, indices
    results = core.region(step.regions[0], arguments[: len(step.body.arguments)])
    core.indices = outer
    return results


@runs("linalg.index")
def index(core: Core, step: Step) -> Any:
    return core.indices[step.integer("dim")]


@runs("linalg.map", *(f"linalg.{name}" for name in _ELEMENTWISE.split()), aliases=True)
def elementwise(core: Core, step: Step, *operands: Any) -> Any:
    *inputs, output = operands
    unread = np.zeros((), output.dtype)
    values = _apply(core, step, np.indices(output.shape, sparse=True), [*map(core.read, inputs), unread])
    return core.deliver(step, [output], values)


@runs("linalg.fill", aliases=True)
def fill(core: Core, step: Step, value: Array, output: Any) -> Any:
    return core.deliver(step, [output], [core.held(step, value, step.operand_types[1].dtype)])


@runs("linalg.broadcast", aliases=True)
def broadcast(core: Core, step: Step, source: Any, output: Any) -> Any:
    return core.deliver(step, [output], [np.expand_dims(core.read(source), step.integers("dimensions"))])


@runs("linalg.transpose", aliases=True)
def transpose(core: Core, step: Step, source: Any, output: Any) -> Any:
    return core.deliver(step, [output], [core.read(source).transpose(step.integers("permutation"))])


@runs(
    *(f"linalg.{batch}matmul{turn}" for batch in ("", "batch_") for turn in ("", "_transpose_a", "_transpose_b")),
    *("linalg.matvec", "linalg.vecmat", "linalg.dot"),
    aliases=True,
)
def matmul(core: Core, step: Step, left: Any, right: Any, output: Any) -> Any:
    left, right = core.read(left), core.read(right)
    product = tensors.matmul(
        left.mT if step.name.endswith("_a") else left, right.mT if step.name.endswith("_b") else right
    )
    return core.deliver(step, [output], [product + core.read(output).astype(product.dtype)])


@runs("linalg.reduce", aliases=True)
def reduce(core: Core, step: Step, *operands: Any) -> Any:
    count = len(operands) // 2
    rows = [tensors.leading(core.read(source), step.integers("dimensions")) for source in operands[:count]]
    totals = [core.read(output) for output in operands[count:]]

    def combine(total: Sequence[Array], element: Sequence[Array]) -> list[Any]:
        return core.region(step.regions[0], [*element, *total])

    # Triton's combiners must be associative, and a single operation is taken to be. Others get the elements in order.
    body, elements = step.body, [kind.element for kind in step.operand_types]
    is_single = len(body.steps) == 1 and sorted(body.steps[0].operands) == sorted(body.arguments)
    if (is_single or core.run.module.from_triton) and elements[:count] == elements[count:] and len(rows[0]):
        reduced = tensors.reduce(combine, rows)
        # For argmax and argmin, Triton's adapter leaves the initial values undefined.
        totals = reduced if "with_index" in step.string("reduce_mode") else combine(totals, reduced)
    else:
        for position in range(len(rows[0])):
            totals = combine(totals, [row[position, ...] for row in rows])
    return core.deliver(step, operands[count:], totals)


def _pick(values: Array, mapping: AffineMap, indices: Sequence[Any]) -> Any:
    if mapping.dimensions == list(range(len(indices))) and all(np.ndim(each) for each in indices):
        return values
    return values[(*mapping(indices), ...)]


@runs("linalg.generic", aliases=True)
def generic(core: Core, step: Step, *operands: Any) -> Any:
    inputs, outputs = step.groups(operands)
    maps = [affine_map(text) for text in syntax.split(step.attributes["indexing_maps"][1:-1])]
    is_parallel = ["parallel" in kind for kind in syntax.split(step.attributes["iterator_types"][1:-1])]
    sizes = {
        axis: size
        for operand, mapping in zip(operands, maps, strict=True)
        for axis, size in zip(mapping.dimensions, operand.shape, strict=False)
    }
    shape = [sizes[axis] if parallel else 1 for axis, parallel in enumerate(is_parallel)]
    serial = [1 if parallel else sizes[axis] for axis, parallel in enumerate(is_parallel)]
    grids = np.indices(shape, sparse=True)
    values = [core.read(source) for source in inputs] + [np.array(core.read(output)) for output in outputs]
    for position in np.ndindex(*serial):
        indices = [grid if parallel else at for grid, at, parallel in zip(grids, position, is_parallel, strict=True)]
        picked = [_pick(value, mapping, indices) for value, mapping in zip(values, maps, strict=True)]
        results = _apply(core, step, indices, picked)
        for total, mapping, result in zip(values[len(inputs) :], maps[len(inputs) :], results, strict=True):
            where = tuple(np.broadcast_to(each, shape) for each in mapping(indices))
            total[where] = result if where else result.reshape(())
    return core.deliver(step, outputs, values[len(inputs) :])
