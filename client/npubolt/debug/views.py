"""What the debugger shows, in the terminal and in the browser."""

from typing import Literal

from npubolt.models.result import Finding, Model, SourceLine

Move = Literal[
    "continue",
    "next",
    "step",
    "nexti",
    "stepi",
    "finish",
    "reverse-continue",
    "reverse-next",
    "reverse-step",
    "reverse-nexti",
    "reverse-stepi",
]


class RecordedFinding(Model):
    finding: Finding
    at: int | None
    """The position of its instruction. None if that is outside the recorded part."""


class RecordingSummary(Model):
    kernel: str
    launch: int
    program: int
    cores: list[str]
    instructions: int
    """How many were recorded. Positions count them from 0, over all cores."""
    skipped: int
    """How many the program ran before those."""
    total: int
    scalars: dict[str, str]
    """The launch's scalar arguments."""
    findings: list[RecordedFinding]


class InstructionView(Model):
    at: int
    step: int
    """Its number on its core, from 1."""
    name: str
    pipe: str
    operands: dict[str, str]
    line: SourceLine | None


class Symbol(Model):
    """Something that can be printed."""

    name: str
    kind: Literal["variable", "operand", "access", "buffer", "tensor"]
    text: str
    """A scalar's value, or a tile's type and place."""
    is_tile: bool = True
    note: str = ""


class Stop(Model):
    """The state just after an instruction."""

    at: int
    core: int
    reason: str
    """Why a move ended here, unless it simply arrived."""
    stack: list[SourceLine]
    """The source line, then the calls that it was inlined into."""
    operation: str
    """Of final HIVM, or the function of the operator library that it calls."""
    instruction: InstructionView
    listing: list[InstructionView]
    """The core's instructions around it."""
    registers: dict[str, str]
    flags: list[str]
    """The events that are set and not yet waited for, and the counts of cross-core flags."""
    symbols: list[Symbol]
    suggested: str | None
    """The symbol that tells most about this stop."""
    findings: list[Finding]


class TileRow(Model):
    label: str
    values: list[str]
    """`?` for an element that is undefined, or in GM one that the recording lacks."""
    changed: list[int]
    """Indices into `values`."""


class TileView(Model):
    """A window on a tile. Its last axis runs across; one with a single axis is folded into rows."""

    title: str
    shape: list[int]
    row_count: int
    column_count: int
    columns: list[int]
    rows: list[TileRow]


class BreakpointView(Model):
    text: str
    """What to pass as `breakpoint`, from any position."""
    hits: int
    line: SourceLine | None = None
