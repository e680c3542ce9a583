"""HIVM's copies and matrix products.

Once the compiler has chosen layouts, a matrix in L1 or L0C is a buffer of fractals:
[blocks of columns][blocks of rows][rows][columns].
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reference import tensors
from reference.core import Core
from reference.elements import ATOMICS
from reference.errors import Unsupported
from reference.memory import View
from reference.steps import Step, runs
from reference.types import Array


def _matrix(fractals: Array) -> Array:
    *batch, across, down, rows, columns = fractals.shape
    return np.moveaxis(fractals, -4, -2).reshape(*batch, down * rows, across * columns)


def _fractals(matrix: Array, shape: Sequence[int]) -> Array:
    *batch, across, down, rows, columns = shape
    return np.moveaxis(matrix.reshape(*batch, down, rows, across, columns), -2, -4)


def _corner(shape: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(size) for size in shape)


def _put_matrix(core: Core, step: Step, matrix: Array, output: View) -> None:
    """Columns are written in whole blocks, so the last block ends in zeros."""
    whole = np.array(_matrix(core.read(output)))
    rows, columns = matrix.shape[-2:]
    whole[..., :rows, : -(-columns // output.shape[-1]) * output.shape[-1]] = 0
    whole[..., :rows, :columns] = matrix
    core.write(step, output, _fractals(whole, output.shape))


def _fill_allocation(core: Core, step: Step, output: Any, padding: Sequence[Array], condition: Sequence[Array]) -> None:
    """A load may ask that the buffer of which its output is a part be filled first."""
    if step.flag("init_out_buffer") and all(condition) and type(output) is View:
        core.write(step, output.whole or output, padding[0])


def _transfer(core: Core, step: Step, value: Array, output: Any) -> Any:
    if value.ndim + 2 == len(output.shape):
        return _put_matrix(core, step, value, output)
    if value.ndim == len(output.shape) + 2:
        value = _matrix(value)
    if value.shape != output.shape and type(output) is View and not step.results:
        shape = tuple(map(min, value.shape, output.shape))
        value, output = value[_corner(shape)], replace(output, shape=shape)
    return core.deliver(step, [output], [value])


@runs("hivm.hir.load", aliases=True)
def load(core: Core, step: Step, *operands: Any) -> Any:
    (source,), (output,), padding, left, _, condition = step.groups(operands)[:6]
    value = core.read(source)
    _fill_allocation(core, step, output, padding, condition)
    if step.results and value.shape != output.shape:
        low = [0] * (value.ndim - 1) + [int(sum(left))]
        high = [size - have - before for size, have, before in zip(output.shape, value.shape, low, strict=True)]
        value = tensors.pad(value, low, high, padding[0] if padding else 0)
    return _transfer(core, step, value, output)


@runs("hivm.hir.nd2nz", aliases=True)
def to_fractals(core: Core, step: Step, *operands: Any) -> Any:
    (source,), (output,), padding, condition = step.groups(operands)
    _fill_allocation(core, step, output, padding, condition)
    return _transfer(core, step, core.read(source), output)


@runs("hivm.hir.copy", "hivm.hir.nz2nd", aliases=True)
def copy(core: Core, step: Step, source: Any, output: Any, *padding: Any) -> Any:
    return _transfer(core, step, core.read(source), output)


def _store(core: Core, step: Step, value: Array, output: Any) -> Any:
    """A tensor that stands for global memory is written in place, since another core may be the one to read it."""
    kind = step.enum("atomic_kind", "none")
    if (kind := core.atomic if kind == "none" else kind) != "none":
        value = ATOMICS[kind](core.read(output), core.held(step, value, output.dtype))
    if step.results and type(output) is View:
        core.write(step, output, value)
        return output
    return _transfer(core, step, value, output)


@runs("hivm.hir.store", aliases=True)
def store(core: Core, step: Step, source: Any, output: Any) -> Any:
    return _store(core, step, core.read(source), output)


@runs("hivm.hir.fixpipe", aliases=True)
def fixpipe(core: Core, step: Step, source: Any, output: Any, *rest: Any) -> Any:
    value, activation = core.read(source), step.enum("pre_relu", "NO_RELU")
    if activation not in ("NO_RELU", "NORMAL_RELU") or step.enum("dual_dst_mode", "NO_DUAL") != "NO_DUAL":
        raise Unsupported("hivm.hir.fixpipe with a leaky ReLU or two destinations")
    if value.ndim == len(output.shape) + 2:
        value = _matrix(value)
    if step.enum("dma_mode") == "nz2dn":
        value = value.mT
    if activation == "NORMAL_RELU":
        value = np.maximum(value, 0)
    if step.enum("pre_quant") == "S322I8":
        value = np.clip(value, -128, 127)
    return _store(core, step, value[_corner(output.shape)], output)


@runs("hivm.hir.mmadL1", "hivm.hir.batchMmadL1", aliases=True)
def multiply(core: Core, step: Step, *operands: Any) -> Any:
    (a,), (b,), (starts,), (m,), (k,), (n,), (c,), _, _, bias = step.groups(operands)[:10]
    rank = 3 if "batch" in step.name else 2
    left, right, total = (value if value.ndim == rank else _matrix(value) for value in map(core.read, (a, b, c)))
    left, right = left.mT if step.flag("a_transpose") else left, right.mT if step.flag("b_transpose") else right
    # Until the compiler has worked out the real sizes, they are 0.
    if m or k or n:
        left, right = left[..., : int(k)], right[..., : int(k), :]
    product = tensors.matmul(left, right)
    common = _corner(list(map(min, product.shape, total.shape)))
    total = np.zeros(total.shape, product.dtype) if starts else total.astype(product.dtype)
    total[common] += product[common]
    if bias and starts:
        row = core.read(bias[0]).ravel()[: total.shape[-1]]
        total[..., : len(row)] += row
    return core.deliver(step, [c], [total if len(c.shape) == rank else _fractals(total, c.shape)])


@runs("hivm.hir.matmul", aliases=True)
def global_multiply(core: Core, step: Step, *operands: Any) -> Any:
    (a,), (b,), _, bias, descale, *_, (c,) = step.groups(operands)
    if descale:
        raise Unsupported("hivm.hir.matmul with a descale")
    left, right = core.read(a), core.read(b)
    product = tensors.matmul(left.T if step.flag("aTranspose") else left, right.T if step.flag("bTranspose") else right)
    return core.deliver(step, [c], [product + sum(map(core.read, bias))])
