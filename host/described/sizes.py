"""Spreadsheets and pandas write 96 as 96.0. This finds the whole floats that a kernel needs as integers."""

import io
import math
from collections.abc import Callable
from contextlib import redirect_stdout

from host.compilations import Compilations, Intercepted


def with_whole_sizes(
    compilations: Compilations, launch: Callable[..., object], values: dict[str, object]
) -> dict[str, object]:
    """A whole float becomes an integer if Triton rejects it as a float, or would compare integers with it as floats,
    which the compiler cannot make a mask of. Others, such as a scale of 2.0, stay as they are."""
    whole = {name: int(value) for name, value in values.items() if isinstance(value, float) and value.is_integer()}
    if not whole:
        return values

    def cost(names: set[str]) -> tuple[float, int]:
        try:
            with compilations.intercepting(), redirect_stdout(io.StringIO()):  # tl.static_print
                launch(**values | {name: whole[name] for name in names})
        except Intercepted as front_end:
            return front_end.ir.count("arith.cmpf"), len(names)
        except Exception:  # the launch itself reports it
            pass
        return math.inf, len(names)

    # Several sizes may be needed at once, and one other value may have to stay a float.
    starts = [set(), set(whole), *(set(whole) - {name} for name in whole)]
    best, integers = min(((cost(names), names) for names in starts), key=lambda tried: tried[0])
    for name in whole:
        if (changed := cost(integers ^ {name})) < best:
            best, integers = changed, integers ^ {name}
    return values | {name: whole[name] for name in integers}
