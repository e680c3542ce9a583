"""What the vendor's faults make of element-wise operations on the vector unit."""

from functools import partial

from tests.simulator.templates.bench import BOOL, Memref, bits, per_block, round_up
from tests.simulator.templates.faults import Fault

_BITWISE = ("and", "or", "xor", "not")
_REPEAT_BITS = 2048


def expect(trial, operation, function, operands, target, temporary):
    dtype, shape = target.dtype, target.shape
    if dtype.itemsize == 8 and operation not in _BITWISE:
        return  # the vector unit has no such arithmetic
    if len(shape) > 1 and target.strides[-2] == 1:
        _expect_dense_column(trial, function, operands, target)
        if operation == "xor":  # its temporary rows do take a block each
            trial.overruns(Fault.DENSE_COLUMN, temporary.laid_out((shape[0], 2), (per_block(dtype), 1)))
    elif (operation, len(shape), dtype) == ("xor", 2, BOOL):
        trial.instead(Fault.BOOL_XOR, partial(_xor_through_overlapping_rows, *operands, target, temporary))
    elif _has_rows_of_one_block(operands, target):
        trial.instead(Fault.ROWS_OF_ONE_BLOCK, partial(_walk_rows_of_one_block, function, operands, target))


def expect_bytes_inverted_twice(trial, target):
    *rows, columns = target.shape

    def invert(image):
        for memref in (target, target.laid_out((*rows, 1), shift=columns)):
            image[memref] = ~image[memref]

    trial.instead(Fault.BYTES_INVERTED_TWICE, invert)


def _step(image, function, operands, target):
    image[target] = function(*(image[each] if isinstance(each, Memref) else each for each in operands))


def _expect_dense_column(trial, function, operands, target):
    """A stride of one element is 0 blocks, so each repeat takes the first row of its plane. Bytes go in pairs."""
    planes, plane_stride = (target.shape[0], target.strides[0]) if len(target.shape) == 3 else (1, 0)
    length = max(1, 16 // bits(target.dtype))
    if planes > 1 and plane_stride == 1:
        trial.misaligns(
            Fault.DENSE_COLUMN, next(each for each in operands if isinstance(each, Memref)).run_of(1, length)
        )
        return

    def first_rows(memref):
        return memref.laid_out((planes, length), (plane_stride, 1)) if isinstance(memref, Memref) else memref

    def repeat(image):
        for _ in range(target.shape[-2]):
            _step(image, function, map(first_rows, operands), first_rows(target))

    trial.instead(Fault.DENSE_COLUMN, repeat)


def _xor_through_overlapping_rows(left, right, target, temporary, image):
    """As (a | b) & ~(a & b). Each step takes the whole repeats of all rows, and then what is left of them."""
    rows, columns = target.shape
    width, stride = round_up(columns, 16), round_up(columns, 32) // 256 * 256
    a, b = (image[each.laid_out((rows, width))] for each in (left, right))
    whole = width // _REPEAT_BITS * _REPEAT_BITS
    pieces = [(row, part) for part in (slice(0, whole), slice(whole, width)) for row in range(rows)]
    shared = image[temporary.run_of(rows * stride + width)]
    for row, part in pieces:
        shared[row * stride :][part] = a[row, part] & b[row, part]
    for row, part in pieces:
        shared[row * stride :][part] ^= True
    image[target] = [(a[row] | b[row])[:columns] & shared[row * stride :][:columns] for row in range(rows)]


def _has_rows_of_one_block(operands, target):
    """Whether the template takes its short cut, which it does if nothing but the middle axis is broadcast."""
    if len(target.shape) != 3 or len(operands) != 2 or not all(isinstance(each, Memref) for each in operands):
        return False
    planes, _, columns = target.shape
    return (
        planes > 1
        and round_up(columns * bits(target.dtype), 16) == 256
        and target.strides[1] == per_block(target.dtype)
        and all(each.shape[::2] == (planes, columns) for each in operands)
    )


def _walk_rows_of_one_block(function, operands, target, image):
    """A repeat takes eight rows, as if they were adjacent. Repeats run along the planes if those are more."""
    (planes, rows, _), block = target.shape, per_block(target.dtype)
    groups, one_is_broadcast = rows // 8, operands[0].shape[1] != operands[1].shape[1]

    def rows_of(memref, plane, first, count, along_planes):
        row_stride = 0 if one_is_broadcast and memref.shape[1] == 1 else block
        plane_stride = memref.strides[0] % (256 * block) if along_planes else target.strides[0] if row_stride else block
        return memref.laid_out((count, block), (row_stride, 1), plane * plane_stride + first * row_stride)

    if planes >= groups:
        repeats = [(plane, 8 * group, 8, True) for group in range(groups) for plane in range(planes)]
    else:
        repeats = [(plane, 8 * group, 8, False) for plane in range(planes) for group in range(groups)]
    repeats += [(plane, 8 * groups, rows % 8, True) for plane in range(planes) if rows % 8]
    for repeat in repeats:
        _step(image, function, [rows_of(each, *repeat) for each in operands], rows_of(target, *repeat))
