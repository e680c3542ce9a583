"""The C++ core, as core/api.hpp declares it."""

import ctypes
from ctypes import POINTER, c_char_p, c_int64, c_uint8, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm

# The builds of the core, fastest first, with the processor features that each needs.
_AVX2 = {"avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}
_VARIANTS = {
    "avx512": _AVX2 | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"},
    "avx2": _AVX2,
    "portable": set(),
}


class Role(IntEnum):
    TENSOR = 0
    WORKSPACE = 1
    LOCKS = 2


class Region(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("address", c_uint64),
        ("storage_address", c_uint64),
        ("storage_bytes", c_uint64),
        ("element_bytes", c_uint32),
        ("storage", c_uint32),
        ("role", c_uint32),
        ("written", c_uint32),
        ("bytes", c_uint64 * 2),
        ("spans", c_uint64 * 2 * 2),
    )


class Report(ctypes.Structure):
    _fields_ = (
        ("rule", c_char_p),
        ("message", c_char_p),
        ("site", c_uint32),
        ("other_site", c_uint32),
        ("program", c_uint32),
        ("core", c_uint32),
        ("step", c_uint32),
        ("stops", c_uint32),
        ("count", c_uint64),
    )


class Profile(ctypes.Structure):
    _fields_ = (
        ("events", c_void_p),
        ("starts", c_void_p),
        ("traces", c_uint64),
        ("programs", c_void_p),
        ("program_count", c_uint64),
    )


class Touched(ctypes.Structure):
    _fields_ = (
        ("space", c_uint8),
        ("address", c_int64),
        ("bytes", c_uint64),
        ("inner_count", c_uint64),
        ("inner_stride", c_uint64),
        ("outer_count", c_uint64),
        ("outer_stride", c_uint64),
        ("use", c_uint8),
        ("region", c_uint32),
        ("data", c_void_p),
        ("undefined", c_void_p),
    )


class Recorded(ctypes.Structure):
    _fields_ = (
        ("core", c_uint32),
        ("site", c_uint32),
        ("step", c_uint32),
        ("instruction", c_uint32),
        ("operands", c_uint64 * 5),
        ("result", c_uint64),
        ("touched", POINTER(Touched)),
        ("touched_count", c_uint64),
        ("registers", c_void_p),
        ("call", c_void_p),
    )


OnRecord = ctypes.CFUNCTYPE(None, POINTER(Recorded))
OnReport = ctypes.CFUNCTYPE(None, POINTER(Report))
OnTraced = ctypes.CFUNCTYPE(None, POINTER(Profile))
OnPrint = ctypes.CFUNCTYPE(None, c_void_p, c_uint64)


class Request(ctypes.Structure):
    _fields_ = (
        ("vector_entry", c_void_p),
        ("cube_entry", c_void_p),
        ("arguments", POINTER(c_uint64)),
        ("regions", POINTER(Region)),
        ("region_count", c_uint32),
        ("programs", c_uint32),
        ("resident_programs", c_uint32),
        ("vector_cores", c_uint32),
        ("threads", c_uint32),
        ("grid", c_uint32 * 3),
        ("checks", c_uint32),
        ("profile", c_uint32),
        ("recorded_program", c_uint32),
        ("capacity", c_uint64 * 8),
        ("output_limit", c_uint64),
        ("report", OnReport),
        ("traced", OnTraced),
        ("record", OnRecord),
        ("print", OnPrint),
    )


def usable_variants() -> list[str]:
    features = {name for name, present in llvm.get_host_cpu_features().items() if present}
    return [variant for variant, needed in _VARIANTS.items() if needed <= features]


@cache
def core(variant: str | None = None) -> ctypes.CDLL:
    """All variants give the same results. The default is the fastest that this processor runs."""
    library = ctypes.CDLL(str(Path(__file__).with_name(f"libcore-{variant or usable_variants()[0]}.so")))
    library.npubolt_launch.argtypes = [POINTER(Request)]
    library.npubolt_launch.restype = None
    library.npubolt_intrinsic.argtypes = [c_char_p]
    library.npubolt_intrinsic.restype = c_void_p
    library.npubolt_intrinsic_name.argtypes = [c_uint32]
    library.npubolt_intrinsic_name.restype = c_char_p
    return library
