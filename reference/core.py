"""Runs one function's operations, in order, whole tensors at a time."""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from npubolt.models.execution import Grid
from reference.errors import Fault, Unsupported
from reference.launch import Launch
from reference.listener import Listener
from reference.memory import Storage, View
from reference.steps import Block, Step
from reference.team import Team
from reference.types import FLOAT64, FLOATS, Array, DType

Line = tuple[str, int]
_MISFITS = (ArithmeticError, AttributeError, LookupError, RuntimeError, StopIteration, TypeError, ValueError)


class Symbols(Protocol):
    """What a running function asks of the module that holds it."""

    @property
    def from_triton(self) -> bool: ...

    def symbol(self, name: str) -> Step: ...

    def is_lanewise(self, block: Block) -> bool: ...


@dataclass
class Run:
    """What all programs of a launch share."""

    module: Symbols
    launch: Launch
    widen: bool
    rounded_lines: Collection[Line]
    listeners: Sequence[Listener]
    deadline: float
    blocks: int = 1
    written: set[Storage] = field(default_factory=set)


class Core:
    def __init__(self, run: Run, block: int, ids: Grid, team: Team, member: int = 0) -> None:
        self.run, self.block, self.ids, self.team, self.member = run, block, ids, team, member
        self.values: dict[str, Any] = {}
        self.memories: dict[str, Storage] = {}
        """On the chip, by address space."""
        self.indices: Sequence[Any] = ()
        """Of the structured operation that is running."""
        self.mask: Array | None = None
        """Of the vector operation that is running."""
        self.atomic = "none"
        """How stores to global memory combine with what is there."""
        self._turns: Counter[Step] = Counter()

    def turn(self, step: Step) -> int:
        """How often the operation has asked before."""
        self._turns[step] += 1
        return self._turns[step] - 1

    def call(self, function: Step, arguments: Sequence[Any]) -> list[Any]:
        outer, self.values = self.values, {}
        results = self.region(function.regions[0], arguments)
        self.values = outer
        return results

    def region(self, blocks: Sequence[Block], arguments: Sequence[Any]) -> list[Any]:
        """Returns the operands of the terminator that leaves it."""
        block, values = blocks[0], self.values
        while time.monotonic() < self.run.deadline:
            values.update(zip(block.arguments, arguments, strict=True))
            for step in block.steps:
                self._execute(step)
            end = block.end
            passed = [values[name] for name in end.operands] if end else []
            if not end or not end.successors:
                return passed
            taken, arguments = 0, passed
            if end.name == "cf.cond_br":
                taken = 0 if passed[0] else 1
                arguments = end.groups(passed)[1 + taken]
            block = next(each for each in blocks if each.label == end.successors[taken])
        raise Fault("limit", "The reference interpreter ran out of time.")

    def _execute(self, step: Step) -> None:
        values, rule = self.values, step.rule
        assert rule is not None
        try:
            operands = [values[name] for name in step.operands]
            if not rule.aliases:
                for position, operand in enumerate(operands):
                    if type(operand) is View and step.operand_types[position].is_tensor:
                        operands[position] = self.read(operand)
            answer = rule.function(self, step, *operands)
            results = list(answer) if isinstance(answer, tuple | list) else [answer]
            for position, dtype in enumerate(step.dtypes):
                if dtype is not None and type(results[position]) is not View:
                    results[position] = self.held(step, results[position], dtype)
                values[step.results[position]] = results[position]
        except Fault as fault:
            fault.place(step.stack)
            raise
        except _MISFITS as error:
            # IR may be anything that verifies. A form that no rule foresaw is our lack, not the kernel's fault.
            unsupported = Unsupported(f"this form of {step.name} ({error!r:.200})")
            unsupported.place(step.stack)
            raise unsupported from error
        for listener in self.run.listeners:
            listener.computed(step, operands, results[: len(step.results)])

    def held(self, step: Step, value: Any, dtype: DType) -> Array:
        """The value as this run holds one of that type."""
        array = np.asarray(value)
        if self.run.widen and dtype in FLOATS:
            rounded = self.run.rounded_lines
            if rounded and step.stack and (step.stack[0].file, step.stack[0].line) in rounded:
                array = array.astype(dtype)
            dtype = FLOAT64
        return array if array.dtype == dtype else array.astype(dtype)

    def read(self, value: Any) -> Array:
        """The contents of a buffer; any other value as it is."""
        array: Array = value.read() if type(value) is View else value
        return array.astype(FLOAT64, copy=False) if self.run.widen and array.dtype in FLOATS else array

    def write(self, step: Step, view: View, value: Any) -> None:
        view.write(self.held(step, value, view.dtype))
        if view.storage.address is not None and 0 not in view.shape:
            self.run.written.add(view.storage)
            for listener in self.run.listeners:
                listener.stored(step, view.storage, view.offsets(), view.dtype)

    def scatter(self, step: Step, storage: Storage, dtype: DType, offsets: Array, values: Array) -> None:
        storage.scatter(dtype, offsets, self.held(step, values, dtype))
        if storage.address is not None:
            self.run.written.add(storage)
            for listener in self.run.listeners:
                listener.stored(step, storage, offsets, dtype)

    def deliver(self, step: Step, destinations: Sequence[Any], values: Sequence[Any]) -> list[Any]:
        """Ends an operation that has `outs`: on tensors the values are its results, and on buffers they are written."""
        if step.results:
            return [
                value if np.shape(value) == destination.shape else np.broadcast_to(value, destination.shape)
                for destination, value in zip(destinations, values, strict=False)
            ]
        for destination, value in zip(destinations, values, strict=False):
            self.write(step, destination, value)
        return []

    def print(self, text: str) -> None:
        for listener in self.run.listeners:
            listener.printed(text)
