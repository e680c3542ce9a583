"""Spells out operand words and registers. simulator/core/instructions gives them their meaning."""

import re

from npubolt.debug import elements
from npubolt.formats.recording import Instruction, Registers

_PIPES = {0: "S", 1: "V", 2: "M", 3: "MTE1", 4: "MTE2", 5: "MTE3", 6: "ALL", 10: "FIX"}
_PIPE_OF = {
    r"MOV\.OUT|CREATE": "MTE2",
    r"MOV\.\w+\.TO\.OUT": "MTE3",
    r"LOAD\.L1|MOV\.L1\.TO\.BT": "MTE1",
    r"MAD": "M",
    r"FIX|MOV\.L1\.TO\.FB": "FIX",
    r"V|S\.V|MOVEV\.|MOV\.UB|SET\.CMPMASK": "V",
}

# A form has the operand words in order. A word is a name, or bit fields as `name:position+width`, with commas between.
_TARGET = "repeats:56+8,dst_block_stride:0+16,dst_repeat_stride:32+8|52+4"
_UNARY = f"{_TARGET},src_block_stride:16+16,src_repeat_stride:40+12"
_BINARY = (
    "repeats:56+8,dst_block_stride:0+8,dst_repeat_stride:24+8,src0_block_stride:8+8,src0_repeat_stride:32+8,"
    "src1_block_stride:16+8,src1_repeat_stride:40+8"
)
_FRACTALS = "first_fractal:0+16,repeats:16+8,src_stride:24+16,dst_gap:44+16"
_FORMS = {
    r"V(ADD|SUB|MUL|DIV|MAX|MIN|AND|OR|CMPV)\.": f"dst src0 src1 {_BINARY}",
    r"VSEL": f"dst src0 src1 {_BINARY},mode:48+2",
    r"V(ADDS|MULS|MAXS|MINS|CMPVS|SHL|SHR)\.": f"dst src scalar {_UNARY}",
    r"MOVEV\.": f"dst scalar {_TARGET}",
    r"VBRCB": f"dst src {_TARGET}",
    r"VC[GP]?(ADD|MAX|MIN)": "dst src repeats:56+8,dst_stride:0+16,src_block_stride:16+16,src_repeat_stride:32+16",
    r"VGATHER": "dst offsets repeats:56+8,base:0+32,dst_repeat_stride:32+16",
    r"VREDUCE": "dst src pattern_address repeats:0+8|56+8,src_block_stride:8+8,src_repeat_stride:24+16,pattern:16+3",
    r"VBS32": "dst scores indices repeats:56+8",
    r"VMRGSORT": "dst lists lengths repeats:0+8,used_lists:8+4",
    r"V": f"dst src {_UNARY}",
    r"S\.VNCHWCONV": "dst_table src_table repeats:56+8,dst_stride:0+16,src_stride:16+16",
    r"MOV\.OUT\.TO\.UB": "dst src bursts:4+12,bytes:16+21,left_pad:48+6,right_pad:54+6 src_gap:0+32,dst_gap:32+32",
    r"MOV\.UB\.TO\.OUT": "dst src bursts:4+12,bytes:16+21 src_gap:0+32,dst_gap:32+32",
    r".*ND2NZ": "dst src matrices:4+12,rows:16+16,columns:32+16,src_matrix_stride:48+16 "
    "src_row_stride:0+16,dst_column_stride:16+16,dst_row_stride:32+16,dst_matrix_stride:48+16",
    r"MOV\.": "dst src bursts:4+12,length:16+16,src_gap:32+16,dst_gap:48+16",
    r"CREATE": "dst repeats:0+15,blocks:16+15,gap:32+15 scalar",
    r".*2D\.TRANSPOSE": f"dst src {_FRACTALS} fractal_gap:0+16",
    r".*\.2D\.": f"dst src {_FRACTALS} transpose:0+1",
    r".*3DV2": "dst src columns:0+16,rows:16+16,first_column:32+16,first_row:48+16 transpose:46+1",
    r"MAD": "c a b m:0+12,k:12+12,n:24+12,unit_flag:55+2,from_bias:62+1,from_zero:63+1",
    r"FIX": "dst src columns:4+12,rows:16+16,dst_stride:32+32 "
    "src_stride:0+16,unit_flag:32+2,quantization:34+5,activation:39+3,to_row_major:43+1",
    r"(SET|WAIT)\.FLAG": "from to event",
    r"SET\.CROSS": "pipe mode flag",
    r"WAIT\.CROSS": "pipe flag",
    r"BARRIER": "pipe",
    r"LOAD\.": "src result",
    r"STORE\.": "dst scalar",
    r"MOVEMASK": "half bits",
    r"MOVEVA": "table slot first second",
    r"SBITSET": "bits bit result",
    r"SET\.CMPMASK": "src",
    r"SET\.": "bits",
    r"GET\.": "result",
    r"ASSERT": "holds:0+1",
}
_ATOMIC_TYPES = ("", "f32", "f16", "i16", "i32", "i8", "bf16", "?")
_COUNT_MODE = 56
_CONTROL_BITS = {_COUNT_MODE: "count mode", 46: "hf32", 59: "casts wrap"}


def pipe(name: str) -> str:
    return next((pipe for pattern, pipe in _PIPE_OF.items() if re.match(pattern, name)), "S")


def fields(name: str, instruction: Instruction) -> dict[str, int]:
    form = next((form for pattern, form in _FORMS.items() if re.match(pattern, name)), "")
    words = instruction.a, instruction.b, instruction.c, instruction.d, instruction.e
    found = {}
    for word, layout in zip(words, form.split(), strict=False):
        for field in layout.split(","):
            title, _, places = field.partition(":")
            value = 0
            for place in reversed((places or "0+64").split("|")):
                position, bits = map(int, place.split("+"))
                value = value << bits | word >> position & (1 << bits) - 1
            found[title] = instruction.result if title == "result" else value
    return found


def spell_field(title: str, value: int, element: str) -> str:
    if title in ("from", "to", "pipe"):
        return _PIPES.get(value, str(value))
    if title == "scalar":
        return elements.spell(value, element)
    return hex(value) if title in ("bits", "lists", "lengths") or value >= 2**32 else str(value)


def element_types(name: str) -> tuple[str, str]:
    """Of what it reads and of what it writes. `x32` where it only moves bits."""
    if conversion := re.search(r"\.(bf16|[fsu](?:8|16|32|64))2(bf16|[fsu](?:8|16|32|64))", name):
        return conversion[1], conversion[2]
    if name.endswith(".f2h"):
        return "f32", "f16"
    found = re.search(r"\.(bf16|[fsub](?:4|8|16|32|64))", name)
    element = elements.known(re.sub(r"^b(?=\d)", "x", found[1])) if found else "x8"
    return element, "i1" if name.startswith("VCMPV") else element


def spell_registers(registers: Registers) -> dict[str, str]:
    control, (low, high) = registers.control, registers.mask
    modes = [meaning for bit, meaning in _CONTROL_BITS.items() if control >> bit & 1]
    if atomic := _ATOMIC_TYPES[control >> 6 & 7]:
        modes.append(f"atomic {('add', 'max', 'min', '?')[control >> 9 & 3]} of {atomic}")
    lanes = high << 64 | low
    if control >> _COUNT_MODE & 1:
        mask = f"{low & 0xFFFFFFFF} elements"
    elif lanes & lanes + 1:
        mask = f"{lanes:#x}"
    else:
        mask = "all lanes" if lanes.bit_length() == 128 else f"the first {lanes.bit_length()} lanes"
    return {
        "MASK": mask,
        "CTRL": f"{control:#x}" + (f" ({', '.join(modes)})" if modes else ""),
        "PAD": f"{registers.pad_value & 0xFFFFFFFF:#x}",
    }


def spell_flags(registers: Registers) -> list[str]:
    events = [f"{_PIPES.get(start)} -> {_PIPES.get(end)} event {number}" for start, end, number in registers.events]
    sets, waits = registers.cross_sets, registers.cross_waits
    return events + [
        f"cross-core flag {flag}: set {sets.get(flag, 0)}, waited {waits.get(flag, 0)}" for flag in sorted(sets | waits)
    ]
