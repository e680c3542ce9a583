"""The instruction set, as the core's definitions describe it."""

from enum import IntEnum
from typing import NamedTuple

from npubolt.formats.recording import Descriptor, OperandField
from simulator import native
from simulator.native import constant, ffi


class Pipe(IntEnum):
    SCALAR = constant("Pipe_Scalar")
    VECTOR = constant("Pipe_Vector")
    CUBE = constant("Pipe_Cube")
    MTE1 = constant("Pipe_MTE1")
    MTE2 = constant("Pipe_MTE2")
    MTE3 = constant("Pipe_MTE3")
    ALL = constant("Pipe_All")
    FIX = constant("Pipe_Fix")

    @property
    def label(self) -> str:
        """As the vendor's IR has it, after `PIPE_`."""
        return native.text(native.core(None).npubolt_pipe_name(self))


class Instruction(NamedTuple):
    name: str
    pipe: Pipe
    cost_class: str
    """An enumerator of `CostClass` in core/api.hpp."""
    step_operations: int
    """Arithmetic in a step whose lanes are all active."""
    two_sources: bool
    """Whether a step reads two whole operands from UB."""


def _described(number: int) -> native.Struct:
    described = ffi.new("Descriptor*")
    native.core(None).npubolt_describe(number, described)
    return described


def _instruction(described: native.Struct) -> Instruction:
    name, cost_class = native.text(described.name), native.enumerator("CostClass", described.cost_class)
    return Instruction(name, Pipe(described.pipe), cost_class, described.step_operations, bool(described.two_sources))


INSTRUCTIONS = [_instruction(_described(number)) for number in range(native.core(None).npubolt_instruction_count())]
"""By the number that events and observers are given."""


def descriptor(number: int) -> Descriptor:
    """What a debugger needs to spell the instruction out."""
    described = _described(number)
    return Descriptor(
        name=INSTRUCTIONS[number].name,
        pipe=INSTRUCTIONS[number].pipe.label,
        reads=native.text(described.reads),
        writes=native.text(described.writes),
        fields=[_field(described.fields[index]) for index in range(described.field_count)],
    )


def _field(field: native.Struct) -> OperandField:
    return OperandField.model_validate(
        {
            "name": native.text(field.name),
            "word": field.word,
            "pieces": [(bits.position, bits.width) for bits in (field.low, field.high) if bits.width],
            "notation": native.enumerator("Notation", field.notation).lower(),
        }
    )
