"""The one sentence that says what limits a launch."""

from npubolt.models.profile import PipeName
from simulator.timing.estimate import Estimate

BOUND = 0.8
"""From this share of its limit on, msprof calls a launch bound by a resource."""
PIPE_TITLES: dict[PipeName, str] = {
    "aiv_vec": "the vector unit",
    "aiv_scalar": "the vector core's scalar unit",
    "aiv_mte2": "copying from GM to UB",
    "aiv_mte3": "copying from UB to GM",
    "aic_mac": "the cube",
    "aic_scalar": "the cube core's scalar unit",
    "aic_mte1": "copying from L1 to L0",
    "aic_mte2": "copying from GM to L1",
    "aic_mte3": "copying from L1 to GM",
    "aic_fixpipe": "copying from L0C to GM",
}


def bottleneck(estimate: Estimate) -> str:
    chip, run, slots = estimate.chip, estimate.run, estimate.layout.slots
    total = run.cycles + chip.launch_cycles
    pipe = max(estimate.pipes, key=estimate.pipes.__getitem__)
    busiest = f"{PIPE_TITLES[pipe]} ({pipe}), is busy {estimate.pipes[pipe]:.0%} of the time"
    starting = estimate.programs * chip.start_cycles / run.duration.sum()

    if estimate.programs <= slots and run.duration.max() - chip.start_cycles < total / 2:
        return "Bound by the launch itself: the kernel's own work takes less than half of the time."
    if estimate.memory_cycles >= BOUND * total:
        memory = "HBM" if estimate.hbm_bytes / chip.hbm_rate >= estimate.memory_cycles else "L2"
        rate = estimate.gm_bytes / estimate.microseconds / 1000
        return f"Bound by the bandwidth of {memory}: it moves {estimate.gm_bytes / 1e6:,.1f} MB at {rate:,.0f} GB/s."
    if estimate.balance <= 0.5:
        cause = "its programs are uneven"
        if estimate.programs < slots:
            cause = f"the chip runs {slots} programs at once, and it has {estimate.programs}"
        return f"Bound by idle cores: {cause}; on the cores in use the busiest pipe, {busiest}."
    if starting >= max(0.3, estimate.pipes[pipe] - 0.1):
        return f"Bound by starting programs: it has {estimate.programs:,}, and that takes {starting:.0%} of their time."
    if estimate.pipes[pipe] >= BOUND:
        return f"Bound by {PIPE_TITLES[pipe]} ({pipe}), which is busy {estimate.pipes[pipe]:.0%} of the time."
    return f"Bound by pipes that wait for each other: the busiest, {busiest}."
