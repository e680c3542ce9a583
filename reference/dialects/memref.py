"""The memref dialect, and the vendor's additions to it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from compiler.ir import syntax
from reference.core import Core
from reference.memory import Storage, View, dense_strides, out_of_bounds
from reference.steps import Step, runs
from reference.types import Array, DType, Shaped, constant


def new_buffer(dtype: DType, shape: Sequence[int], strides: Sequence[int] | None = None) -> View:
    strides = dense_strides(shape) if strides is None else strides
    count = 1 + sum(max(size - 1, 0) * stride for size, stride in zip(shape, strides, strict=True))
    storage = Storage.allocate(count * dtype.itemsize, packs_bits=True)
    return View("a local buffer", storage, dtype, 0, 0, tuple(shape), tuple(strides))


def layout(kind: Shaped, sizes: Sequence[Any]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The shape and strides of a new buffer of this type."""
    shape = kind.sizes(max(size, 0) for size in sizes)
    declared = kind.buffer.strides if kind.buffer and kind.buffer.strides else [None] * len(shape)
    pairs = zip(declared, dense_strides(shape), strict=True)
    return shape, tuple(dense if stride is None else stride for stride, dense in pairs)


def kept_axes(step: Step) -> list[int]:
    """Of a slice, which may drop axes of size 1."""
    kept, wanted = [], list(step.type.shape)
    sizes = step.integers("static_sizes")
    for axis in reversed(range(len(sizes))):
        if wanted and (sizes[axis] != 1 or wanted[-1] == 1 or len(wanted) > axis):
            kept.append(axis)
            wanted.pop()
    return kept[::-1]


def element_offsets(view: View, elements: Array, verb: str) -> Array:
    """The bytes of these elements, counted from the view's first."""
    size = view.dtype.itemsize
    offsets: Array = view.base + (view.offset + elements.astype(np.int64)) * size
    outside = (offsets < 0) | (offsets > len(view.storage.data) - size)
    if outside.any():
        raise out_of_bounds(verb, view.name, view.storage, view.base, int(offsets[outside][0]), size)
    return offsets


def _element(view: View, indices: Sequence[Array]) -> View:
    offset = view.offset + sum(int(index) * stride for index, stride in zip(indices, view.strides, strict=True))
    return View(view.name, view.storage, view.dtype, view.base, offset, (), ())


@runs("memref.alloc", "memref.alloca")
def allocate(core: Core, step: Step, *sizes: Any) -> View:
    return new_buffer(step.type.dtype, *layout(step.type, sizes))


@runs("memref.get_global")
def get_global(core: Core, step: Step) -> View:
    value = constant(core.run.module.symbol(syntax.symbol(step.attributes["name"])).attributes["initial_value"])
    buffer = new_buffer(step.type.dtype, value.shape)
    core.write(step, buffer, value)
    return buffer


@runs("memref_ext.alloc_workspace")
def allocate_workspace(core: Core, step: Step, *operands: Any) -> View:
    """Once it has an offset, the cores of a program find the same bytes there. Several offsets take turns."""
    _, sizes, offsets = step.groups(operands)
    buffer = new_buffer(step.type.dtype, *layout(step.type, sizes))
    buffer.storage.packs_bits = False
    if not offsets:
        return buffer
    turn = core.turn(step) % len(offsets)
    key = int(offsets[turn]), len(buffer.storage.data)
    return replace(buffer, name="the workspace", storage=core.team.workspace.setdefault(key, buffer.storage))


@runs("memref.cast", "memref.memory_space_cast", "memref.assume_alignment", "memref.dealloc")
def same(core: Core, step: Step, buffer: View) -> View:
    return buffer


@runs("memref.reinterpret_cast")
def reinterpret(core: Core, step: Step, *operands: Any) -> View:
    source: View = operands[0]
    (offset,), sizes, strides = step.slice(operands)
    shape = tuple(max(size, 0) for size in sizes)
    return View(source.name, source.storage, source.dtype, source.base, offset, shape, tuple(strides))


@runs("memref.subview")
def subview(core: Core, step: Step, *operands: Any) -> View:
    part: View = operands[0].part(*step.slice(operands))
    if len(part.shape) == len(step.type.shape):
        return part
    kept = kept_axes(step)
    return replace(part, shape=tuple(part.shape[a] for a in kept), strides=tuple(part.strides[a] for a in kept))


@runs("memref.view")
def view(core: Core, step: Step, source: View, shift: Array, *sizes: Any) -> View:
    start = source.base + source.offset + int(shift)
    return View(source.name, source.storage, step.type.dtype, start, 0, *layout(step.type, sizes))


@runs("memref.collapse_shape")
def collapse(core: Core, step: Step, source: View) -> View:
    return source.regrouped(step.reassociation())


@runs("memref.expand_shape")
def expand(core: Core, step: Step, source: View, *sizes: Any) -> View:
    return source.regrouped(step.reassociation(), step.mixed("static_output_shape", sizes))


@runs("memref.reshape")
def reshape(core: Core, step: Step, source: View, shape: View) -> View:
    sizes = tuple(shape.read().tolist())
    return replace(source, shape=sizes, strides=dense_strides(sizes))


@runs("memref.dim")
def extent(core: Core, step: Step, buffer: View, axis: Array) -> int:
    return buffer.shape[int(axis)]


@runs("memref.extract_strided_metadata")
def metadata(core: Core, step: Step, buffer: View) -> Any:
    return replace(buffer, offset=0, shape=(), strides=()), buffer.offset, *buffer.shape, *buffer.strides


@runs("memref.extract_aligned_pointer_as_index")
def address(core: Core, step: Step, buffer: View) -> int:
    return (buffer.storage.address or 0) + buffer.base


@runs("memref.load", "llvm.load")
def load(core: Core, step: Step, buffer: View, *indices: Array) -> Array:
    if not any(index.ndim for index in indices):
        return _element(buffer, indices).read()
    # In a region that runs for all elements at once.
    elements = np.asarray(sum(index * stride for index, stride in zip(indices, buffer.strides, strict=True)))
    return buffer.storage.gather(buffer.dtype, element_offsets(buffer, elements, "reads"))


@runs("memref.store", "llvm.store")
def store(core: Core, step: Step, value: Array, buffer: View, *indices: Array) -> None:
    core.write(step, _element(buffer, indices), value)


@runs("memref.copy")
def copy(core: Core, step: Step, source: View, target: View) -> None:
    core.write(step, target, source.read())
