"""How the job's toolchain shares a grid among the chip's vector cores."""

import triton

LOOPS = not triton.__version__.startswith("3.2")
"""Whether each core runs its programs in a loop, unless the kernel has atomics or barriers."""
_CORES = 40


def blocks(programs):
    """The programs of each block that is started."""
    step = min(programs, _CORES) if LOOPS else programs
    return [range(first, programs, step) for first in range(step)]
