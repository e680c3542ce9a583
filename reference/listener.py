"""What watches a run without changing it."""

from collections.abc import Sequence
from typing import Any

from npubolt.models.execution import Grid
from reference.memory import Storage
from reference.steps import Step
from reference.types import Array, DType


class Listener:
    def started(self, program: int, ids: Grid) -> None:
        """A program begins. They are numbered in launch order: the grid's last axis runs fastest."""

    def computed(self, step: Step, operands: Sequence[Any], results: Sequence[Any]) -> None:
        """An operation has run."""

    def stored(self, step: Step, storage: Storage, offsets: Array, dtype: DType) -> None:
        """An operation has written elements at these bytes of one of the caller's storages."""

    def printed(self, text: str) -> None:
        pass
