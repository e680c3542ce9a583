"""What the core exports of its instructions and structs, and what must agree with that."""

import subprocess

import cffi
import pytest

import hatch_build
from compiler.device.lowering import hivm
from npubolt.debug import elements
from npubolt.formats.recording import Space, Use
from simulator import native
from simulator.instructions import INSTRUCTIONS, Pipe, descriptor
from simulator.timing.costs import STEPS, InstructionCosts
from simulator.trace import EVENT, EventType

DESCRIPTORS = [descriptor(number) for number in range(len(INSTRUCTIONS))]


def _enumerators(enumeration):
    values = native.ffi.typeof(f"enum {enumeration}").elements
    return {native.enumerator(enumeration, value): value for value in values}


def test_no_instruction_is_defined_twice():
    assert len({each.name for each in INSTRUCTIONS}) == len(INSTRUCTIONS)


def test_the_fields_of_an_instruction_have_their_own_names_and_bits():
    for each in DESCRIPTORS:
        bits = [
            (field.word, bit) for field in each.fields for at, width in field.pieces for bit in range(at, at + width)
        ]
        assert len(set(bits)) == len(bits) and all(bit < 64 for _, bit in bits), each.name
        assert len({field.name for field in each.fields}) == len(each.fields), each.name
    without_fields = {"TRAP", "DCCI", "DCCI.DST", "DCCI.DST.UB", "SET.FFTS.BASE.ADDR"}
    assert {each.name for each in DESCRIPTORS if not each.fields} == without_fields


def test_the_debugger_knows_every_element_type():
    types = {element for each in DESCRIPTORS for element in (each.reads, each.writes)}
    assert set(map(elements.known, types)) == types


def test_the_timing_model_has_exactly_the_cost_classes_of_the_core():
    assert set(STEPS) == set(_enumerators("CostClass")) == {each.cost_class for each in INSTRUCTIONS}


def test_an_instruction_without_a_cost_is_an_error():
    with pytest.raises(LookupError, match=r"VNEW\.f32 has no cost"):
        InstructionCosts.of([*INSTRUCTIONS, INSTRUCTIONS[0]._replace(name="VNEW.f32", cost_class="Unheard")])


@pytest.mark.parametrize(
    ("enumeration", "mirror"), [("Pipe", Pipe), ("EventType", EventType), ("Space", Space), ("Use", Use)]
)
def test_python_has_every_enumerator_of_the_header(enumeration, mirror):
    """`Space` and `Use` belong to the format of recordings, which takes the core's numbers as they come."""
    own = {each.name.replace("_", ""): each.value for each in mirror}
    assert own == {name.upper(): value for name, value in _enumerators(enumeration).items()}


def test_the_back_end_emits_the_cores_numbers_for_pipes():
    assert {f"PIPE_{pipe.label}": pipe.value for pipe in Pipe} == hivm._PIPES


def test_numpy_lays_structs_out_as_the_header_does():
    for name in ("Event", "TracedProgram", "RecordedRegisters", "Span"):
        dtype, struct = native.dtype(name), native.ffi.typeof(name)
        assert dtype.itemsize == native.ffi.sizeof(struct)
        assert [dtype.fields[member][1] for member, _ in struct.fields] == [field.offset for _, field in struct.fields]
    assert EVENT.itemsize == sum(EVENT[name].itemsize for name in EVENT.names)  # traces are compared as bytes


def test_the_build_refuses_a_struct_that_python_would_read_otherwise(capfd):
    header, ffi = hatch_build.CORE / "api.hpp", cffi.FFI()
    ffi.cdef(hatch_build.as_c(header.read_text().replace("u32 program, trace;", "u32 trace, program;")))
    with pytest.raises(subprocess.CalledProcessError):
        hatch_build.check_layouts(ffi, header)
    assert capfd.readouterr().err.count("static assertion failed") == 2
