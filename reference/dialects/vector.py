"""The vector dialect, in which the Ascend 950's compiler writes its register-sized loops."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from reference import tensors
from reference.core import Core
from reference.dialects import library
from reference.dialects.affine import affine_map
from reference.elements import FUNCTIONS
from reference.memory import View
from reference.steps import Step, runs
from reference.types import Array

_KINDS = {
    **{f"{name}si": name for name in ("max", "min")},
    **{f"{name}ui": f"{name}u" for name in ("max", "min")},
    **{f"{name}imumf": name for name in ("max", "min")},
    **{f"{name}numf": f"{name}num" for name in ("max", "min")},
}


def _listed(step: Step, name: str) -> Sequence[int]:
    text = step.attributes[name]
    return json.loads(text) if text.startswith("[") else step.integers(name)


@runs("vector.create_mask", "vector.constant_mask")
def make_mask(core: Core, step: Step, *sizes: Any) -> Array:
    mask = np.zeros(step.type.sizes(), bool)
    mask[tuple(slice(max(size, 0)) for size in sizes or _listed(step, "mask_dim_sizes"))] = True
    return mask


@runs("vector.mask")
def masked(core: Core, step: Step, mask: Array, *unselected: Array) -> Any:
    core.mask = mask
    results = core.region(step.regions[0], [])
    core.mask = None
    return np.where(mask, results[0], unselected[0]) if unselected else results


@runs("vector.broadcast", "vector.splat")
def broadcast(core: Core, step: Step, value: Array) -> Array:
    return np.broadcast_to(value, step.type.sizes())


@runs("vector.shape_cast")
def reshape(core: Core, step: Step, value: Array) -> Array:
    return value.reshape(step.type.sizes())


@runs("vector.transpose")
def transpose(core: Core, step: Step, value: Array) -> Array:
    return value.transpose(_listed(step, "permutation"))


@runs("vector.step")
def lanes(core: Core, step: Step) -> Array:
    return np.arange(step.type.sizes()[0])


@runs("vector.extractelement", "vector.extract")
def extract(core: Core, step: Step, value: Array, *position: Any) -> Any:
    return value[tuple(step.mixed("static_position", position) or position)]


@runs("vector.multi_reduction", "vector.reduction")
def reduce(core: Core, step: Step, values: Array, *start: Array) -> Any:
    function = FUNCTIONS[_KINDS.get(step.enum("kind"), step.enum("kind"))]
    axes = _listed(step, "reduction_dims") if "multi" in step.name else [0]
    mask = np.broadcast_to(True if core.mask is None else core.mask, values.shape)

    def combine(left: Sequence[Array], right: Sequence[Array]) -> list[Any]:
        """Each side is its values, and whether they count."""
        either = np.where(left[1], left[0], right[0])
        return [np.where(left[1] & right[1], function(left[0], right[0]), either), left[1] | right[1]]

    total = tensors.reduce(combine, [tensors.leading(values, axes), tensors.leading(mask, axes)])
    return combine([start[0], np.array(True)], total)[0] if start else total[0]


class _Transfer:
    """Where a vector's lanes lie in a tensor or buffer. Its mask has the axes that it spans, in that one's order."""

    def __init__(self, step: Step, vector: Sequence[int], whole: Any, corner: Sequence[Any], mask: Any) -> None:
        self.axes = affine_map(step.attributes["permutation_map"]).dimensions
        self.spanned = sorted(axis for axis in self.axes if axis is not None)
        self.box = [vector[self.axes.index(axis)] if axis in self.spanned else 1 for axis in range(len(corner))]
        self.corner = [int(index) for index in corner]
        limits = zip(self.box, whole.shape, self.corner, strict=True)
        self.sizes = [max(min(size, extent - start), 0) for size, extent, start in limits]
        self.inside: Any = (*(slice(size) for size in self.sizes), ...)
        self.active = np.broadcast_to(True if mask is None else mask.reshape(self.box), self.box)[self.inside]

    def part(self, whole: Any) -> Any:
        if type(whole) is View:
            return whole.part(self.corner, self.sizes, [1] * len(self.sizes))
        return whole[(*(slice(at, at + size) for at, size in zip(self.corner, self.sizes, strict=True)), ...)]


@runs("vector.transfer_read", aliases=True)
def read(core: Core, step: Step, *operands: Any) -> Array:
    (whole,), corner, (padding,), mask = step.groups(operands)
    shape = step.type.sizes()
    transfer = _Transfer(step, shape, whole, corner, mask[0] if mask else core.mask)
    values = np.full(transfer.box, padding)
    values[transfer.inside] = np.where(transfer.active, core.read(transfer.part(whole)), padding)
    values = values.reshape([transfer.box[axis] for axis in transfer.spanned])
    values = values.transpose([transfer.spanned.index(axis) for axis in transfer.axes if axis is not None])
    return np.broadcast_to(np.expand_dims(values, [at for at, axis in enumerate(transfer.axes) if axis is None]), shape)


@runs("vector.transfer_write", aliases=True)
def write(core: Core, step: Step, *operands: Any) -> Any:
    (vector,), (whole,), corner, mask = step.groups(operands)
    transfer = _Transfer(step, vector.shape, whole, corner, mask[0] if mask else core.mask)
    values = vector.transpose([transfer.axes.index(axis) for axis in transfer.spanned]).reshape(transfer.box)
    if step.results:
        whole = np.array(core.read(whole))
    part = transfer.part(whole)
    merged = np.where(transfer.active, values[transfer.inside], core.read(part))
    if step.results:
        part[...] = merged
        return whole
    return core.write(step, part, merged)


@runs("vector.gather", aliases=True)
def gather(core: Core, step: Step, whole: View, *operands: Array) -> Array:
    """The offsets count elements in memory, from the one at the indices."""
    *corner, offsets, mask, unselected = operands
    start = whole.part([int(index) for index in corner], whole.shape, [1] * len(corner))
    return library.indirect_load(core, step, start, offsets, mask, unselected)
