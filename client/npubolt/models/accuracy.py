"""How far a launch's results are from the truth, and which pass made them so."""

from typing import Literal

from pydantic import ConfigDict, Field

from npubolt.models.request import Tolerance
from npubolt.models.result import AccuracyVerdict, Finding, Model, SourceLine

Number = int | float


def accuracy_artifact(launch: int) -> str:
    return f"launches/{launch}/accuracy.json"


def bisection_artifact(launch: int) -> str:
    return f"launches/{launch}/bisection.json"


class _Numbers(Model):
    # JSON has no NaN or Infinity, so they travel as the strings "NaN", "Infinity" and "-Infinity".
    model_config = ConfigDict(ser_json_inf_nan="strings")


class Writer(Model):
    """What last wrote an element."""

    program: int
    """Its number in launch order: the grid's last axis runs fastest."""
    ids: tuple[int, int, int]
    stack: list[SourceLine]
    """The line, then the calls that it was inlined into."""


class Element(_Numbers):
    index: list[int]
    value: Number
    truth: Number
    own_precision: Number
    """What the reference interpreter gets in the kernel's own types."""
    ulps: float
    writer: Writer | None
    """None if the kernel does not write this element."""


class Bin(_Numbers):
    max_ulps: float
    """It holds the errors up to this, and above those of the bin before."""
    count: int


class HeatMap(_Numbers):
    """The output as a matrix whose columns are its last axis, shrunk to at most 64 by 64 cells."""

    cell_shape: tuple[int, int]
    """How many rows and columns of elements a cell covers."""
    max_ulps: list[list[float]]


class Errors(_Numbers):
    """One result against the truth. A NaN or an infinity in only one of them is an infinite error."""

    outside: int
    """How many elements are outside the tolerance."""
    max_absolute: float
    max_relative: float
    max_ulps: float
    """In units of the last place of the true value, in the output's type."""
    mean_ulps: float
    worst: list[Element]
    """The furthest outside the tolerance, or the nearest to it, first. Exact elements are left out."""
    histogram: list[Bin]
    heat_map: HeatMap


class OutputAccuracy(_Numbers):
    name: str
    shape: list[int]
    dtype: str
    elements: int
    """How many were written, and so compared."""
    tolerance: Tolerance
    verdict: AccuracyVerdict
    own_precision: Errors
    """The reference interpreter's result, in the kernel's own types."""
    result: Errors | None
    """The simulator's or the NPU's. The verdict is on this, if there is one."""


class NonFinite(Model):
    """An operation that gave a NaN or an infinity that its operands did not hold."""

    value: Literal["nan", "inf"]
    operation: str
    stack: list[SourceLine]
    program: int


class Accuracy(_Numbers):
    verdict: AccuracyVerdict
    """The worst of the outputs'."""
    message: str
    lost_at: SourceLine | None = None
    """For `lost-to-precision`: the line whose rounding alone does the most harm."""
    first_nan: NonFinite | None = None
    first_infinity: NonFinite | None = None
    outputs: list[OutputAccuracy]


class DumpTrial(Model):
    """One dump that a bisection ran, or tried to."""

    index: int
    name: str
    outcome: Literal["agrees", "departs", "cannot-run"]
    lacks: str | None = None
    """For `cannot-run`: what the interpreter lacks."""


class ChangedOutput(_Numbers):
    """An output that a pass changed."""

    name: str
    count: int
    """How many of its elements depart."""
    elements: list[Element]
    """The worst of them. `value` is after the pass, and `own_precision` is from the first dump."""


class Bisection(_Numbers):
    message: str
    culprit: int | None = None
    """The index of the first pass found to depart."""
    last_good: int | None = None
    """The index of the last pass found to agree. Any dump between the two could not be run."""
    changes: list[ChangedOutput] = Field(default_factory=list)
    fault: Finding | None = None
    """What stops the culprit's dump, if it does not finish."""
    trials: list[DumpTrial]
    """In the order of the passes. The search needs only a few."""
