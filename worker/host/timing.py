"""The times that do_bench, the autotuner and events see. There is no timing model yet: they are stand-ins."""

import math

from npubolt.result import Finding
from npubolt.toolchain import Target
from simulator.launch import Grid

MICROSECOND_MS = 1e-3
STAND_IN = Finding(
    kind="untimed",
    severity="advice",
    message="The times here are stand-ins: each launch counts one microsecond for each round of programs on the "
    "vector cores, and torch operations count nothing. They say nothing of the kernel's speed on a device.",
)


def launch_milliseconds(grid: Grid, target: Target) -> float:
    """The one measure of a launch. It depends only on its arguments, so autotuning always picks the same config."""
    return MICROSECOND_MS * math.ceil(math.prod(grid) / target.vector_cores)


def interval_milliseconds(start: float, end: float) -> float:
    """Never zero, since benchmarks divide by it."""
    return max(round(end - start, 9), MICROSECOND_MS)
