"""The members of `triton.language.extra.cann`, which came with triton-ascend 3.2.1, made of what 3.2.0 has."""

from typing import Any

import triton
import triton.language as tl
from triton.language.extra.ascend import libdevice as older

# These were in `triton.language`.
MOVED = [
    "compile_hint", "extract_slice", "flip", "get_element", "index_select", "insert_slice", "multibuffer", "parallel",
    "sort", "sync_block_all", "sync_block_set", "sync_block_wait",
]  # fmt: skip
_FROM_MATH = [
    "abs", "ceil", "cos", "div_rn", "erf", "exp", "exp2", "fdiv", "floor", "fma", "log", "log2", "rsqrt", "sin", "sqrt",
    "sqrt_rn", "umulhi",
]  # fmt: skip


@triton.jit
def isfinite(x):  # type: ignore[no-untyped-def]
    return ~older.isnan(x) & ~older.isinf(x)


_FINITE = {"isfinited": isfinite, "finitef": isfinite}


def libdevice() -> dict[str, Any]:
    kept = {name: member for name, member in vars(older).items() if not name.startswith("_")}
    quick = {"fast_dividef": tl.math.fdiv, "fast_expf": tl.math.exp}
    return kept | {name: getattr(tl.math, name) for name in _FROM_MATH} | quick | _FINITE


def extension() -> dict[str, Any]:
    return {name: getattr(tl, name) for name in [*MOVED, "cast"]} | {"atan2": older.atan2} | _FINITE
