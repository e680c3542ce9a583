"""The artifact `recording.bin`: MAGIC, the header's length, the header as JSON, instructions, touches, and data."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from npubolt.models.result import Finding, Model, SourceLine

RECORDING_ARTIFACT = "recording.bin"
MAGIC = b"npubolt recording 2\n"
LENGTH = struct.Struct("<I")

MOST_INSTRUCTIONS = 100_000
MOST_DESCRIPTORS = 5_000
MOST_TOUCHES = 300_000
MOST_RUNS = 2_000_000
MOST_DATA_BYTES = 48_000_000
MOST_HEADER_BYTES = 8_000_000
MOST_FILE_BYTES = 90_000_000
ABSENT = -1


class Space(IntEnum):
    BIAS = 0
    GM = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    UB = 6
    FIXPIPE = 7


class Use(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC = 2


class Instruction(NamedTuple):
    core: int
    descriptor: int
    """An index into the header's."""
    site: int
    step: int
    a: int
    b: int
    c: int
    d: int
    e: int
    result: int
    registers: int
    """Where in the data they are, as they stood afterwards: a length, and `Registers` as JSON."""
    call: int
    """Where in the data the words of its site's operands are."""
    touches_end: int
    """Its touches start where those of the instruction before end."""

    @property
    def words(self) -> tuple[int, ...]:
        return self.a, self.b, self.c, self.d, self.e, self.result


class Touch(NamedTuple):
    """Runs of `size` bytes, repeated along two axes. GM has the addresses of the host."""

    space: int
    use: int
    core: int
    address: int
    size: int
    inner_count: int = 1
    inner_stride: int = 0
    outer_count: int = 1
    outer_stride: int = 0
    data: int = ABSENT
    """Where in the data its runs are, one after the other. Absent for reads on the chip."""
    undefined: int = ABSENT
    """Likewise, with a set bit for each undefined one. Absent if there is none."""

    @property
    def footprint(self) -> tuple[int, ...]:
        return self.address, self.size, self.inner_count, self.inner_stride, self.outer_count, self.outer_stride

    @property
    def runs(self) -> int:
        return self.inner_count * self.outer_count

    @property
    def end(self) -> int:
        last = (self.inner_count - 1) * self.inner_stride + (self.outer_count - 1) * self.outer_stride
        return self.address + last + self.size

    def starts(self) -> Iterator[int]:
        for outer in range(self.outer_count):
            row = self.address + outer * self.outer_stride
            yield from (row + inner * self.inner_stride for inner in range(self.inner_count))


INSTRUCTION = struct.Struct("<BHII6QIiI")
TOUCH = struct.Struct("<BBBQIIQIQii")


Name = Annotated[str, Field(max_length=100)]
Bit = Annotated[int, Field(ge=0, le=64)]


class OperandField(Model):
    name: Name
    word: int = Field(ge=0, le=5)
    """An index into `Instruction.words`."""
    pieces: list[tuple[Bit, Bit]] = Field(max_length=2)
    """The position and width of each, low bits first."""
    notation: Literal["number", "hex", "pipe", "element", "global"] = "number"
    """An `element` has the type that the instruction reads. `global` is an address in GM."""

    def value(self, instruction: Instruction) -> int:
        word, value = instruction.words[self.word], 0
        for position, width in reversed(self.pieces):
            value = value << width | word >> position & (1 << width) - 1
        return value


class Descriptor(Model):
    """What the core's definition says of an instruction. A recording carries these, since its reader has no core."""

    name: Name
    pipe: Name
    reads: Name
    """An element type, such as `f32`, or `x16` for bits that are only moved."""
    writes: Name
    fields: list[OperandField] = Field(max_length=40)

    def decode(self, instruction: Instruction) -> dict[str, int]:
        return {field.name: field.value(instruction) for field in self.fields}


class Registers(Model):
    control: int = Field(ge=0, lt=2**64)
    mask: tuple[int, int]
    pad_value: int
    events: list[tuple[int, int, int]]
    """Set and not yet waited for: from which pipe, to which, and the event's number."""
    cross_sets: dict[int, int]
    """How often the core has set each cross-core flag."""
    cross_waits: dict[int, int]


class CallOperand(Model):
    element: str = Field(max_length=40)
    space: Space | None
    """None for a scalar, which is one word. A buffer is its base, offset, sizes and strides."""
    rank: int = Field(ge=0, le=16)

    @property
    def words(self) -> int:
        return 1 if self.space is None else 2 + 2 * self.rank


class Site(Model):
    operation: str = Field(max_length=500)
    stack: list[SourceLine] = Field(max_length=32)
    operands: list[CallOperand] = Field(max_length=64)


class RecordedTensor(Model):
    name: str
    element: str
    shape: list[int] = Field(max_length=64)
    strides: list[int] = Field(max_length=64)
    address: int
    storage: tuple[int, int]
    """Its first address, and the one after its last."""


class Header(Model):
    kernel: str
    launch: int
    program: int
    cores: list[str] = Field(min_length=1, max_length=3)
    pipes: dict[int, Name]
    descriptors: list[Descriptor] = Field(max_length=MOST_DESCRIPTORS)
    sites: list[Site]
    tensors: list[RecordedTensor] = Field(max_length=1000)
    scalars: dict[str, str]
    findings: list[Finding] = Field(max_length=1000)
    skipped: int
    """How many of the program's instructions came before the recorded ones."""
    total: int
    instructions: int = Field(ge=0, le=MOST_INSTRUCTIONS)
    initial_touches: int = Field(ge=0)
    """They give what memory held before the first instruction."""
    touches: int = Field(ge=0, le=MOST_TOUCHES)
