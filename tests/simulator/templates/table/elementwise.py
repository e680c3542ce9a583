"""Arithmetic, logic, comparison and selection."""

import numpy as np

from tests.simulator.templates.bench import BOOL, INT8, INT32, INT64, is_float, per_block, round_up
from tests.simulator.templates.table import elementwise_faults
from tests.simulator.templates.trial import ANYWHERE, IN_BLOCKS, covers


def _on_bits(operation):
    def apply(*operands):
        dtype = operands[0].dtype
        return operation(*(each.view(f"u{dtype.itemsize}") if is_float(dtype) else each for each in operands)).view(
            dtype
        )

    return apply


def _rounded(function):
    return lambda values: function(values.astype(np.float64)).astype(values.dtype)


def _estimated(function, kept_bits):
    """The function at the middle of the interval that the operand's first bits give, to nine significant bits."""

    def estimate(values):
        wide = values.astype(np.float64)
        fraction, exponent = np.frexp(abs(wide))
        middle = np.copysign(np.ldexp(np.floor(np.ldexp(fraction, kept_bits)) + 0.5, exponent - kept_bits), wide)
        fraction, exponent = np.frexp(function(np.where(np.isfinite(wide) & (wide != 0), middle, wide)))
        return np.ldexp(np.rint(fraction * 512), exponent - 9).astype(values.dtype)

    return estimate


def _reciprocal_root(values):
    return 1 / np.sqrt(values)


OPERATIONS = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "min": np.minimum, "max": np.maximum},
    **{
        "and": _on_bits(np.bitwise_and),
        "or": _on_bits(np.bitwise_or),
        "xor": np.bitwise_xor,
        "not": _on_bits(np.invert),
    },
    **{
        "shl": np.left_shift,
        "shr": np.right_shift,
        "abs": np.abs,
        "sqrt": np.sqrt,
        "rec": _estimated(np.reciprocal, 9),
    },
    **{"exp": _rounded(np.exp), "ln": _rounded(np.log), "rsqrt": _estimated(_reciprocal_root, 8)},
    "relu": lambda values: np.where(values <= 0, values.dtype.type(0), values),
}
ON_THE_SCALAR_UNIT = {"rec": np.reciprocal, "rsqrt": _rounded(_reciprocal_root)}
"""Where that differs."""
COMPARISONS = {
    **{"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal},
    **{"gt": np.greater, "ge": np.greater_equal},
}


def _operand_shape(trial, shape, dtype):
    """Some axes are broadcast. Templates do that only for whole types in whole blocks."""
    if dtype == BOOL or dtype.itemsize not in (2, 4) or trial.layout not in IN_BLOCKS or trial.between(0, 2):
        return shape
    return tuple(trial.pick(1, size) for size in shape)


def _broadcast_room(shape, dtype, operands):
    """An operand that is broadcast along its rows is first spread to a block for each row."""
    rows = [each.shape[-2] if each.ndim > 1 else 1 for each in operands if each.shape[-1] != shape[-1]]
    return sum(1 if count == 1 else round_up(count, 8) for count in rows) * per_block(dtype)


def _scalar_columns(memrefs):
    """How many elements at the start of each row the scalar unit computes."""
    block, columns = per_block(memrefs[0].dtype), memrefs[-1].shape[-1]
    strides_do = all(
        each.strides[-1] == 1 and all(step == 1 or step % block == 0 for step in each.strides) for each in memrefs
    )
    heads = {-each.offset % block for each in memrefs}
    return heads.pop() if strides_do and len(heads) == 1 else columns


def _apply(trial, operation, shape, dtype, operands, room=0):
    trial.supports(IN_BLOCKS, when=dtype == BOOL)
    placed = [trial.source(each) if each.ndim else each for each in operands]
    in_place = operands[0].shape == shape and operation != "xor" and not trial.between(0, 2)
    target = placed[0] if in_place else trial.place(dtype, shape)
    scalar_columns = _scalar_columns(
        [*(each for each, given in zip(placed, operands, strict=True) if given.ndim), target]
    )
    by_scalar, function = np.arange(shape[-1]) < scalar_columns, OPERATIONS[operation]
    expected, ulps = np.broadcast_to(function(*operands), shape), int(operation in ("exp", "ln"))
    if operation in ON_THE_SCALAR_UNIT:
        expected = np.where(by_scalar, ON_THE_SCALAR_UNIT[operation](*operands), expected)
    if operation in ("exp", "ln", "rsqrt", "sqrt"):  # the scalar path runs the vendor's own approximations
        ulps = np.where(by_scalar, 128 if dtype.itemsize == 4 else 1, ulps)
    trial.expect(target, expected, ulps=ulps)
    room += _broadcast_room(shape, dtype, [each for each in operands if each.ndim])
    if operation == "xor":
        room = max(each.capacity for each in placed) // 32 * per_block(dtype)
    temporary = trial.temporary(dtype, room)
    if not scalar_columns:
        elementwise_faults.expect(trial, operation, function, placed, target, temporary)
    elif operation == "not" and in_place and dtype.itemsize == 1 and max(0, shape[-1] - scalar_columns) % 2:
        elementwise_faults.expect_bytes_inverted_twice(trial, target)
    trial.invoke(*placed, target, temporary)


@covers("v(add|sub|mul|div|min|max|and|or|xor)_{N}d_{T}", ANYWHERE, cases=6)
def binary(trial, operation, rank, dtype):
    shape = trial.shape(rank, dtype)
    shapes = [shape if operation == "xor" else _operand_shape(trial, shape, dtype) for _ in range(2)]
    _apply(trial, operation, shape, dtype, [trial.values(dtype, each) for each in shapes])


@covers("v(add|sub|mul|div|min|max|shl|shr)s?_(vs|sv)_{N}d_{T}", ANYWHERE, cases=6)
def with_scalar(trial, operation, order, rank, dtype):
    shape = trial.shape(rank, dtype)
    vector = trial.values(dtype, _operand_shape(trial, shape, dtype))
    scalar = dtype.type(trial.between(0, 8 * dtype.itemsize - 1)) if operation[:2] == "sh" else trial.scalar(dtype)
    room = per_block(dtype) if operation in ("sub", "div") else 0
    _apply(trial, operation, shape, dtype, [vector, scalar] if order == "vs" else [scalar, vector], room)


@covers("v(abs|ln|relu|exp|rsqrt|sqrt|rec|not)_{N}d_{T}", ANYWHERE, cases=6)
def unary(trial, operation, rank, dtype):
    shape = trial.shape(rank, dtype)
    values = trial.values(dtype, _operand_shape(trial, shape, dtype))
    _apply(trial, operation, shape, dtype, [abs(values) if operation in ("ln", "sqrt", "rsqrt") else values])


@covers("vcmp(s?)_(..)_1d_{T}", ANYWHERE, cases=20)
def compare(trial, against_scalar, relation, dtype):
    shape = trial.shape(1, dtype)
    left, right = trial.random.integers(-2, 3, (2, *shape)).astype(dtype)
    right = right[0] if against_scalar else right
    target = trial.target(COMPARISONS[relation](left, right))
    trial.invoke(trial.source(left), right if against_scalar else trial.source(right), target)


@covers("vsel_(..)_1d_(?:{T}_)?{T}", ANYWHERE, cases=12)
def select(trial, order, condition_type, dtype):
    shape = trial.shape(1, dtype)
    condition = trial.values(BOOL, shape)
    choices = [trial.values(dtype, shape) if kind == "v" else trial.scalar(dtype) for kind in order]
    in_bytes = condition_type is not None and condition_type == INT8
    if dtype == INT64:
        room = (round_up(shape[0], 8) // 2 + round_up(shape[0], 16) // 4) * in_bytes
        packed = condition.astype(INT8) if in_bytes else condition
    else:
        room = (1 + order.count("s")) * 32 // dtype.itemsize
        packed = np.packbits(condition, bitorder="little").view(INT8) if in_bytes else condition
    operands = [trial.source(packed), *(trial.source(each) if each.ndim else each for each in choices)]
    trial.invoke(*operands, trial.target(np.where(condition, *choices)), trial.temporary(dtype, room))


@covers("mul_extended_1d_{T}", ANYWHERE, cases=20)
def multiply_extended(trial, dtype):
    left, right = trial.values(dtype, (2, *trial.shape(1, dtype)))
    product = left.astype(INT32) * right
    halves = [trial.target(half.astype(dtype)) for half in (product >> 16, product)]
    trial.invoke(trial.source(left), trial.source(right), *halves, trial.temporary(INT32, 3 * round_up(left.size, 16)))


@covers("vpow_1d_{T}", ANYWHERE, cases=20)
def power(trial, dtype):
    (count,) = shape = trial.shape(1, dtype)
    base, exponent = trial.random.integers(-9, 10, shape, dtype), trial.random.integers(0, 20, shape, dtype)
    size = round_up(count, 8)
    room = 2 * size + 8 + 2 * round_up(size, 256) // 32 + (72 if size > 64 else round_up(3 * size // 2, 8))
    sources = [trial.may_write(trial.source(each)) for each in (base, exponent)]
    trial.invoke(*sources, trial.target(base**exponent), trial.temporary(dtype, room))


@covers("arange_{N}d_{T}", IN_BLOCKS)
def arange(trial, rank, dtype):
    shape = trial.shape(rank, dtype)
    start, steps = trial.between(-9, 9), [trial.between(-3, 3) for _ in shape]
    expected = start + sum(index * step for index, step in zip(np.indices(shape), steps, strict=True))
    if dtype.itemsize == 2 and is_float(dtype) and abs(expected).max() > 2000:
        return arange(trial, rank, dtype)  # half precision would round, at steps that are the template's choice
    return trial.invoke(trial.target(expected.astype(dtype)), start, *steps)
