"""The tensor and bufferization dialects.

A tensor made from a buffer stays a view of it until its elements are needed. The vendor's passes rely on that: they
take the tensor first, and then wait for another core to fill the buffer.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reference import tensors
from reference.core import Core
from reference.dialects import memref
from reference.errors import Fault
from reference.memory import View
from reference.steps import Step, runs
from reference.types import Array


def _window(step: Step, shape: Sequence[int], operands: Sequence[Any]) -> tuple[slice, ...]:
    window = []
    for extent, offset, size, stride in zip(shape, *step.slice(operands), strict=True):
        last = offset + (size - 1) * stride
        if size > 0 and not 0 <= offset <= last < extent:
            raise Fault("out-of-bounds", f"The kernel takes elements {offset} to {last} of an axis of {extent}.")
        window.append(slice(offset, last + 1, stride) if size > 0 else slice(0))
    return tuple(window)


def put_slice(step: Step, whole: Array, part: Array, operands: Sequence[Any]) -> None:
    window: Any = (*_window(step, whole.shape, operands), ...)
    whole[window] = part.reshape(whole[window].shape)


@runs("tensor.empty")
def empty(core: Core, step: Step, *sizes: Any) -> Array:
    return np.broadcast_to(core.held(step, 0, step.type.dtype), step.type.sizes(max(size, 0) for size in sizes))


@runs("bufferization.alloc_tensor")
def allocate(core: Core, step: Step, *operands: Any) -> Any:
    sizes, copied, _ = step.groups(operands)
    return copied[0] if copied else empty(core, step, *sizes)


@runs("tensor.splat")
def splat(core: Core, step: Step, value: Array, *sizes: Any) -> Array:
    return np.broadcast_to(value, step.type.sizes(sizes))


@runs("tensor.from_elements")
def from_elements(core: Core, step: Step, *elements: Array) -> Array:
    return np.stack(elements).reshape(step.type.sizes())


@runs("tensor.cast", "bufferization.to_tensor", aliases=True)
def same(core: Core, step: Step, value: Any) -> Any:
    return value


@runs("tensor.dim", aliases=True)
def extent(core: Core, step: Step, value: Any, axis: Array) -> Any:
    return value.shape[int(axis)]


@runs("tensor.extract", aliases=True)
def extract(core: Core, step: Step, source: Any, *indices: Array) -> Any:
    for index, size in zip(indices, source.shape, strict=True):
        tensors.check_indices(index, size)
    return memref.load(core, step, source, *indices) if type(source) is View else source[indices]


@runs("tensor.insert")
def insert(core: Core, step: Step, value: Array, destination: Array, *indices: Array) -> Array:
    for index, size in zip(indices, destination.shape, strict=True):
        tensors.check_indices(index, size)
    result = np.array(destination)
    result[indices] = value
    return result


@runs("tensor.extract_slice", aliases=True)
def extract_slice(core: Core, step: Step, *operands: Any) -> Any:
    source = operands[0]
    if type(source) is View:
        return memref.subview(core, step, *operands)
    part = source[(*_window(step, source.shape, operands), ...)]
    return part.reshape([part.shape[axis] for axis in memref.kept_axes(step)])


@runs("tensor.insert_slice", aliases=True)
def insert_slice(core: Core, step: Step, *operands: Any) -> Any:
    part, whole = operands[:2]
    if type(part) is View and type(whole) is View and part.is_at(whole.part(*step.slice(operands))):
        return whole  # it was stored there
    result = np.array(core.read(whole))
    put_slice(step, result, core.read(part), operands)
    return result


@runs("tensor.parallel_insert_slice")
def parallel_insert(core: Core, step: Step, *operands: Any) -> None:
    """`scf.forall` does it."""


@runs("tensor.collapse_shape", aliases=True)
def collapse(core: Core, step: Step, source: Any) -> Any:
    groups = step.reassociation()
    if type(source) is View and source.can_collapse(groups):
        return source.regrouped(groups)
    return core.read(source).reshape([np.prod([source.shape[axis] for axis in group]) for group in groups])


@runs("tensor.expand_shape", aliases=True)
def expand(core: Core, step: Step, source: Any, *sizes: Any) -> Any:
    shape = step.mixed("static_output_shape", sizes)
    return source.regrouped(step.reassociation(), shape) if type(source) is View else source.reshape(shape)


@runs("tensor.reshape")
def reshape(core: Core, step: Step, source: Array, shape: Array) -> Array:
    return source.reshape(shape.tolist())


@runs("tensor.concat")
def concatenate(core: Core, step: Step, *parts: Array) -> Array:
    return np.concatenate(parts, step.integer("dim"))


@runs("tensor.pad")
def pad(core: Core, step: Step, *operands: Any) -> Array:
    (source,), low, high = step.groups(operands)
    (value,) = core.region(step.regions[0], [np.array(0)] * source.ndim)
    return tensors.pad(source, step.mixed("static_low", low), step.mixed("static_high", high), value)


@runs("bufferization.to_memref", "bufferization.to_buffer", aliases=True)
def to_buffer(core: Core, step: Step, value: Any) -> View:
    if type(value) is View:
        return value
    buffer = memref.new_buffer(step.type.dtype, value.shape)
    core.write(step, buffer, value)
    return buffer


@runs("bufferization.materialize_in_destination", aliases=True)
def materialize(core: Core, step: Step, source: Any, destination: Any) -> Any:
    return core.deliver(step, [destination], [core.read(source)])
