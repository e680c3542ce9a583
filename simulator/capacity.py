"""How much a chip holds: programs in a launch, programs at once, and bytes in a core's memories."""

import math

from compiler.executable import Executable
from npubolt.models.capabilities import Target
from npubolt.models.execution import Grid
from npubolt.models.result import Finding

MAX_PROGRAMS = 65535
"""The device's launch call takes the number of blocks in 16 bits."""
_MAX_LOOPED_PROGRAMS = 2**31 - 1
"""A kernel that loops over its programs counts them in 32 bits."""
# From Huawei's description of NPU architecture 2201. The compiler gives the sizes of the other memories.
_BIAS_TABLE_BYTES, _FIXPIPE_BUFFER_BYTES = 1024, 2048


def memory_bytes(target: Target) -> tuple[int, ...]:
    """By the `Space` of core/api.hpp. GM is no memory of a core."""
    cube = target.l1_bytes, target.l0a_bytes, target.l0b_bytes, target.l0c_bytes
    return _BIAS_TABLE_BYTES, 0, *cube, target.ub_bytes, _FIXPIPE_BUFFER_BYTES


def resident_programs(executable: Executable) -> int:
    """How many the chip runs at once."""
    target = executable.target
    return target.cube_cores if "cube" in executable.objects else target.vector_cores


def launched_grid(executable: Executable, grid: Grid) -> Grid:
    """What the launcher makes of the grid that it is asked for."""
    extents = list(grid)
    for grouping in executable.mapping.groupings if min(grid) > 0 else ():
        axis, factor = grouping.axis, grouping.factor
        extents[axis] = min(extents[axis], factor) if grouping.kind == "cap" else -(-extents[axis] // factor)
        if grouping.kind == "resident":
            others = math.prod(extents) // extents[axis]
            extents[axis] = min(extents[axis], max(1, resident_programs(executable) // others))
    return extents[0], extents[1], extents[2]


def launched_programs(executable: Executable, grid: Grid) -> int:
    """How many the launcher starts."""
    programs = math.prod(launched_grid(executable, grid))
    return min(programs, resident_programs(executable)) if executable.mapping.loops else programs


def lock_words(executable: Executable, grid: Grid) -> list[int]:
    return executable.locks.words(launched_programs(executable, grid) * max(executable.vector_cores, 1))


def grid_limit(executable: Executable, grid: Grid) -> Finding | None:
    """Why the device would not launch this grid."""
    if min(grid) < 0:
        return Finding(kind="grid-limit", message=f"The grid {grid} has a negative extent.")
    for grouping in executable.mapping.groupings if min(grid) else ():
        needs = None
        if grouping.kind == "exact" and grid[grouping.axis] % grouping.factor:
            needs = f"a multiple of {grouping.factor} along axis {grouping.axis}"
        elif grouping.kind == "cap" and grid[1:] != (1, 1):
            needs = "one axis"
        if needs:
            message = (
                f"The compiler has merged this kernel's programs, so Triton refuses the grid {grid}: it needs {needs}."
            )
            return Finding(kind="grid-limit", origin="compiler", message=message)
    grid = launched_grid(executable, grid)
    most, remedy = MAX_PROGRAMS, ", or loop over the blocks in the kernel"
    if executable.mapping.loops:
        most, remedy = _MAX_LOOPED_PROGRAMS, ""
    elif switch := executable.launcher.loop_switch:
        remedy = f", loop over the blocks in the kernel, or set {switch}"
    if math.prod(grid) <= most:
        return None
    return Finding(
        kind="grid-limit",
        message=f"The grid {grid} has {math.prod(grid):,} programs, but the device launches at most {most:,}. "
        f"Give each program more work{remedy}.",
    )
