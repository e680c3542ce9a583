"""Listeners that accuracy needs: who wrote each element, and where NaNs and infinities begin."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from npubolt.models.accuracy import NonFinite, Writer
from npubolt.models.execution import Grid
from reference.core import Line
from reference.listener import Listener
from reference.memory import Storage, View
from reference.steps import Step
from reference.types import FLOATS, Array, DType

# These only pass on what another operation made, or what the author wrote, such as `other=-inf`.
_PASSING = ("scf.", "func.", "tt.call", "arith.constant", "memref.", "bufferization.", "scope.")


class Writers(Listener):
    def __init__(self) -> None:
        self.dtypes: dict[int, DType] = {}
        """Of the last store to each storage, by its address."""
        self._marks: dict[int, Array] = {}
        self._writers: dict[tuple[int, Grid, Step], int] = {}
        self._program: tuple[int, Grid] = 0, (0, 0, 0)

    def started(self, program: int, ids: Grid) -> None:
        self._program = program, ids

    def stored(self, step: Step, storage: Storage, offsets: Array, dtype: DType) -> None:
        assert storage.address is not None
        if storage.address not in self._marks:
            self._marks[storage.address] = np.zeros(len(storage.data), np.uint32)
        mark = self._writers.setdefault((*self._program, step), len(self._writers) + 1)
        for byte in range(dtype.itemsize):
            self._marks[storage.address][byte:][offsets] = mark
        self.dtypes[storage.address] = dtype

    def written(self, address: int) -> Array | None:
        """Which bytes of a storage were."""
        return self._marks[address] > 0 if address in self._marks else None

    def of(self, address: int, byte: int) -> Writer | None:
        if address not in self._marks or not (mark := self._marks[address][byte]):
            return None
        program, ids, step = list(self._writers)[mark - 1]
        return Writer(program=program, ids=ids, stack=step.stack)


class FloatWatch(Listener):
    def __init__(self) -> None:
        self.first: dict[str, NonFinite] = {}
        self.lines: dict[Line, None] = {}
        """Those that gave floats, in the order in which they first did."""
        self._program = 0

    def started(self, program: int, ids: Grid) -> None:
        self._program = program

    def computed(self, step: Step, operands: Sequence[Any], results: Sequence[Any]) -> None:
        if step.name.startswith(_PASSING):
            return
        for result in filter(_is_floats, results):
            if step.stack:
                self.lines[step.stack[0].file, step.stack[0].line] = None
            if len(self.first) < 2 and not np.isfinite(result).all():
                inputs = [each.read() if type(each) is View else each for each in operands]
                inputs = list(filter(_is_floats, inputs))
                self._note("nan", step, np.isnan(result), [np.isnan(each) for each in inputs])
                self._note("inf", step, np.isinf(result), [~np.isfinite(each) for each in inputs])

    def _note(self, value: Literal["nan", "inf"], step: Step, found: Array, inherited: list[Array]) -> None:
        by_lane = step.name.startswith(("arith.", "math."))
        for each in inherited:
            found = found & ~(each if by_lane else each.any())
        if value not in self.first and found.any():
            self.first[value] = NonFinite(value=value, operation=step.name, stack=step.stack, program=self._program)


def _is_floats(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype in FLOATS
