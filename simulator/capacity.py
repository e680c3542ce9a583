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


def launched_programs(executable: Executable, grid: Grid) -> int:
    """How many the launcher starts."""
    programs = math.prod(grid)
    return min(programs, resident_programs(executable)) if executable.loops_over_programs else programs


def grid_limit(executable: Executable, grid: Grid) -> Finding | None:
    """Why the device would not launch this grid."""
    if min(grid) < 0:
        return Finding(kind="grid-limit", message=f"The grid {grid} has a negative extent.")
    most, remedy = MAX_PROGRAMS, ", loop over the blocks in the kernel, or set TRITON_ALL_BLOCKS_PARALLEL=1"
    if executable.loops_over_programs:
        most, remedy = _MAX_LOOPED_PROGRAMS, ""
    if math.prod(grid) <= most:
        return None
    return Finding(
        kind="grid-limit",
        message=f"The grid {grid} has {math.prod(grid):,} programs, but the device launches at most {most:,}. "
        f"Give each program more work{remedy}.",
    )
