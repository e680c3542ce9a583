"""Spells out a core's registers and flags."""

from npubolt.formats.recording import Registers

_ATOMIC_TYPES = ("", "f32", "f16", "i16", "i32", "i8", "bf16", "?")
_COUNT_MODE = 56
_CONTROL_BITS = {_COUNT_MODE: "count mode", 46: "hf32", 59: "casts wrap"}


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


def spell_flags(registers: Registers, pipes: dict[int, str]) -> list[str]:
    events = [f"{pipes.get(start)} -> {pipes.get(end)} event {number}" for start, end, number in registers.events]
    sets, waits = registers.cross_sets, registers.cross_waits
    return events + [
        f"cross-core flag {flag}: set {sets.get(flag, 0)}, waited {waits.get(flag, 0)}" for flag in sorted(sets | waits)
    ]
