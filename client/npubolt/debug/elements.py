"""Element types, under MLIR's names. `u32` is unsigned, and `x32` is shown in hexadecimal."""

import re
import struct

ELEMENT = r"bf16|f(?:16|32|64)|(?:[su]?i|[sux])(?:64|32|16|8|4|1)"


def known(element: str) -> str:
    """Indices and pointers are 64-bit words."""
    return element if re.fullmatch(ELEMENT, element) else "i64"


def width(element: str) -> int:
    return int(known(element).lstrip("bfsuix"))


def spell(word: int, element: str) -> str:
    """With enough digits to tell it from its neighbours."""
    element, bits = known(element), width(element)
    word &= (1 << bits) - 1
    packed = word.to_bytes(8, "little")
    match element:
        case "bf16":
            return f"{struct.unpack('<f', bytes(2) + packed[:2])[0]:.4g}"
        case "f16":
            return f"{struct.unpack('<e', packed[:2])[0]:.5g}"
        case "f32":
            (value,) = struct.unpack("<f", packed[:4])
            texts = (f"{value:.{digits}g}" for digits in (6, 7, 8))
            return next((text for text in texts if _as_float32(text) == packed[:4]), f"{value:.9g}")
        case "f64":
            return repr(struct.unpack("<d", packed)[0])
    if element.startswith("x"):
        return f"0x{word:0{bits // 4}x}"
    is_negative = bits > 1 and not element.startswith("u") and word >> bits - 1
    return str(word - (1 << bits) if is_negative else word)


def _as_float32(text: str) -> bytes:
    try:
        return struct.pack("<f", float(text))
    except OverflowError:  # the largest floats, rounded up
        return b""
