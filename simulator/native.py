"""The C++ core. Its structs, constants and functions come from core/api.hpp, which the build hands to cffi."""

from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import llvmlite.binding as llvm
import numpy as np

from simulator.built import api

Struct: TypeAlias = Any
"""One of the header's, or a pointer to it."""
Library: TypeAlias = Any
ffi: Any = api.ffi

# The builds of the core, fastest first, with the processor features that each needs.
_AVX2 = {"avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}
_VARIANTS = {
    "avx512": _AVX2 | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"},
    "avx2": _AVX2,
    "portable": set(),
}


def usable_variants() -> list[str]:
    features = {name for name, present in llvm.get_host_cpu_features().items() if present}
    return [variant for variant, needed in _VARIANTS.items() if needed <= features]


@cache
def core(variant: str | None = None) -> Library:
    """All variants give the same results. The default is the fastest that this processor runs."""
    return ffi.dlopen(str(Path(api.__file__).with_name(f"libcore-{variant or usable_variants()[0]}.so")))


def constant(name: str) -> int:
    """Such as `kTagShift`, or `Pipe_Cube` for `Pipe::Cube`."""
    return int(ffi.integer_const(name))


def enumerator(enumeration: str, value: int) -> str:
    return str(ffi.typeof(f"enum {enumeration}").elements[value]).removeprefix(f"{enumeration}_")


def text(pointer: Struct) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))


def read(pointer: Struct, size: int) -> bytes:
    """A copy of `size` bytes."""
    return bytes(ffi.buffer(pointer, size))


def dtype(name: str) -> np.dtype[Any]:
    """NumPy's for one of the header's types, made of numbers, arrays and structs."""
    return _dtype(ffi.typeof(name))


def _dtype(ctype: Any) -> np.dtype[Any]:
    if ctype.kind == "array":
        return np.dtype((_dtype(ctype.item), (ctype.length,)))
    if ctype.kind == "struct":
        return np.dtype([(name, _dtype(field.type)) for name, field in ctype.fields], align=True)
    return np.dtype(str(ctype.cname).removesuffix("_t"))
