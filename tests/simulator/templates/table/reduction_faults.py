"""What the vendor's faults make of reductions and scans."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tests.simulator.templates.bench import FLOAT, HALF, INT16, INT32, UINT8, Memref, is_float, per_block, round_up
from tests.simulator.templates.faults import Fault
from tests.simulator.templates.harness import TARGET

_HAVE_MAXIMUM = (UINT8, INT16, INT32, HALF, FLOAT)
"""One row is copied as the maximum of it and itself, which the library defines only for these."""


@dataclass
class Reduction:
    operation: str
    function: np.ufunc
    identity: np.generic
    axis: int
    source: Memref
    target: Memref
    room: Memref

    def expect(self, trial, by_blocks):
        if self.axis < len(self.source.shape) - 1:
            self._expect_across_rows(trial)
        elif len(self.source.shape) == 1:
            self._expect_of_a_vector(trial, by_blocks)
        else:
            for source, target in self._matrices():
                self._expect_along_rows(trial, source, target, by_blocks)

    @property
    def _block(self):
        return per_block(self.source.dtype)

    @property
    def _sums_floats(self):
        return self.operation == "sum" and is_float(self.source.dtype)

    @property
    def _halves_on_the_stack(self):
        """How the scalar unit takes products, and sums of integers. Of one element it leaves nothing there."""
        return self.operation in ("sum", "prod") and not self._sums_floats

    def _expect_across_rows(self, trial):
        source, target = self.source, self.target
        if source.shape[self.axis] > 1 or (len(source.shape), self.axis) == (3, 0):
            return
        if len(source.shape) == 3 and source.in_blocks and target.in_blocks:
            return
        planes = range(source.shape[0]) if self.axis else [0]
        for plane in planes:
            given, result = (
                each.laid_out(each.shape[-2:], each.strides[-2:], plane * each.strides[0]) for each in (source, target)
            )
            heads = {-each.offset % self._block for each in (given, result)}
            by_vector = all(each.strides[0] % self._block == 0 for each in (given, result)) and len(heads) == 1
            if self.operation in ("sum", "prod"):
                if not (by_vector and heads == {0}):  # the result is taken from the room, where nothing has put it
                    trial.reads(Fault.REDUCE_ONE_ROW, result, self.room.run_of(1))
            elif by_vector and source.dtype not in _HAVE_MAXIMUM and heads.pop() <= source.shape[-1]:
                trial.fails(Fault.REDUCE_ONE_ROW, r"reaches \w+vector_eltwise_vv_2d\w+, but .* does not define")

    def _matrices(self):
        """Three axes become two if the strides allow, or else a loop over one of them."""
        source, target = self.source, self.target
        if len(source.shape) == 2:
            return [(source, target)]
        (rows, rest), other = divmod(*source.strides[:2]), divmod(*target.strides[:2])
        if not rest and (rows, rest) == other:
            return [
                tuple(
                    each.laid_out((each.shape[0] * rows, each.shape[2]), each.strides[1:]) for each in (source, target)
                )
            ]
        looped = int(not (target.strides[1] == 1 or (target.strides[0] != 1 and source.shape[0] <= source.shape[1])))

        def matrix(memref, index):
            shape, strides = ((each[1 - looped], each[2]) for each in (memref.shape, memref.strides))
            return memref.laid_out(shape, strides, index * memref.strides[looped])

        return [(matrix(source, index), matrix(target, index)) for index in range(source.shape[looped])]

    def _expect_of_a_vector(self, trial, by_blocks):
        """The scalar unit takes what comes before the first whole block."""
        source = self.source
        head = min(-source.offset % self._block, source.shape[0])
        length = source.shape[0] - head
        if source.dtype.itemsize == 1 and length % 2:
            trial.overruns(Fault.ODD_BYTES, source.run_of(1, source.shape[0]), self.identity)
        if head == 1 and self._halves_on_the_stack:
            trial.gives_garbage(Fault.REDUCE_ONE_ROW, self.target)
        if head and self._sums_floats:  # in pairs, and all of it unless the rest goes by blocks
            trial.overruns(Fault.REDUCE_ROOM, self.room.run_of(-(-(head if by_blocks else head + length) // 2)))

        def head_and_blocks(values):
            return self._reduced(np.append(values[:head], self._by_blocks(values[None, head:])))

        if by_blocks and length > 8 * self._block:
            trial.overruns(Fault.REDUCE_ROOM, self.room.run_of(-(-length // self._block)))
            trial.reads(Fault.REDUCE_BY_BLOCKS, self.target, source, head_and_blocks)

    def _expect_along_rows(self, trial, source, target, by_blocks):
        (rows, length), dtype, block = source.shape, source.dtype, self._block
        stride, starts_a_block = source.strides[0], source.offset % block == 0
        if dtype.itemsize == 1 and length % 2 and starts_a_block and (stride % block == 0 or length == 1):
            trial.overruns(Fault.ODD_BYTES, source.laid_out((rows, 1), shift=length), self.identity)
        if length == 1:
            self._expect_of_one_column(trial, source, target)
        elif not source.in_blocks:
            if self._sums_floats and stride == length < block:
                trial.overruns(Fault.REDUCE_ROOM, self.room.run_of(rows * length // 2))
            if self._sums_floats and length >= 8 * block:
                trial.overruns(Fault.REDUCE_ROOM, self.room.run_of(-(-length // 2)))
        elif by_blocks and length > 8 * block:
            trial.overruns(Fault.REDUCE_ROOM, self.room.run_of(rows * round_up(stride // block, block)))
            trial.reads(Fault.REDUCE_BY_BLOCKS, target, source, partial(self._rows_by_blocks, stride == length))

    def _rows_by_blocks(self, are_adjacent, values):
        """Adjacent rows go through the rounds together."""
        return self._reduced(
            self._by_blocks(values) if are_adjacent else np.concatenate([self._by_blocks(row[None]) for row in values])
        )

    def _expect_of_one_column(self, trial, source, target):
        dtype, stride, starts_a_block = source.dtype, source.strides[0], source.offset % self._block == 0

        def take_pairs(image):
            image[source.laid_out(shift=1)] = self.identity
            for row in range(source.shape[0]):
                pair = source.run_of(2, row * round_up(stride, 2))
                image[target.run_of(1, row * target.strides[0])] = self._reduced(image[pair])

        def copy(image):
            image[target] = image[source]

        if dtype.itemsize == 1 and stride == 1:  # with the matrices before it, the padding may have spoiled this one
            trial.instead(Fault.DENSE_COLUMN, take_pairs if starts_a_block else copy)
        elif self._sums_floats and stride == target.strides[0] == 1:
            if starts_a_block and target.offset % self._block == 0:
                trial.writes_nothing(Fault.REDUCE_ONE_ROW)
        elif self._halves_on_the_stack and not source.in_blocks:
            trial.gives_garbage(Fault.REDUCE_ONE_ROW, target)

    def _by_blocks(self, rows):
        """Each round should leave a value for each block of the round before, until a row's values fit in a repeat.
        Instead it takes as many elements from the start of the source again."""
        block, flat = self._block, rows.ravel()

        def blocks_of(count):
            return self._reduced(
                np.append(flat[:count], np.full(-count % block, self.identity)).reshape(-1, block)
            ).ravel()

        results, count = blocks_of(flat.size), -(-rows.shape[1] // block)
        taken = count
        while count > 8 * block:
            latest = blocks_of(len(rows) * taken)
            results[: len(latest)] = latest
            count, taken = -(-count // block), taken // block
        return results[: len(rows) * count].reshape(len(rows), count)

    def _reduced(self, values):
        wide = np.float64 if is_float(values.dtype) else values.dtype
        return self.function.reduce(values, -1, wide, keepdims=True)


def expect_reverse_scan(trial, function, source, target):
    """The last row goes where the source has it. The others are read from where the target has its last one."""
    (planes, rows, columns), dtype = source.shape, source.dtype
    source_step, target_step = source.strides[1], target.strides[1]

    def row(memref, shift, length=columns):
        return memref.laid_out((planes, length), memref.strides[::2], shift)

    reads = [row(source, (rows - 1) * target_step - back * source_step) for back in range(1, rows)]
    last = (rows - 1) * source_step
    if (first_write := row(target, last)).address + first_write.capacity > TARGET.ub_bytes:
        trial.fails(Fault.REVERSE_SCAN, f"writes bytes {first_write.address} to ")
        return
    if outside := next((each for each in reads if each.address < 0), None):
        trial.fails(Fault.REVERSE_SCAN, f"reads bytes {outside.address} to ")
        return

    def scan(image):
        blocks = round_up(columns, per_block(dtype))
        for plane in range(planes):
            copied = image[source.run_of(blocks, last + plane * source.strides[0])]
            image[target.run_of(blocks, last + plane * target.strides[0])] = copied
        for index, read in zip(range(rows - 2, -1, -1), reads, strict=True):
            for plane in range(planes):
                result = target.run_of(columns, plane * target.strides[0] + index * target_step)
                later, given = result.laid_out(shift=target_step), read.run_of(columns, plane * source.strides[0])
                image[result] = function(image[later], image[given])

    trial.instead(Fault.REVERSE_SCAN, scan)
