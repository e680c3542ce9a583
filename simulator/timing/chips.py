"""How fast each chip is: every figure of the timing model, with its source.

"Fitted" figures are the result of `python -m benchmarks.accuracy`, whose fit.py says where each starts from.
"mskpp" is the table of measurements in Huawei's kernel performance predictor, and "PTO" the cost model of pto-isa.
"""

from dataclasses import dataclass

_MIB = 1 << 20


@dataclass(frozen=True)
class Chip:
    """Times are in cycles, and rates in bytes per cycle, unless the name says otherwise."""

    clock_mhz: float
    l2_bytes: int
    hbm_gb_per_s: float
    """At its peak."""

    # Fitted.
    launch_cycles: float = 928
    """For each launch, besides the time of its cores."""
    dispatch_cycles: float = 34.7
    """From the start of one program to that of the next, on any core."""
    start_cycles: float = 1244
    """Of the scalar unit, before a program's first instruction."""
    call_cycles: float = 0.9
    """Of the scalar unit, for each instruction that it issues or register that it sets."""
    vector_latency: float = 17.7
    bank_conflicts: float = 0.12
    """How much longer than documented a vector instruction takes if it reads two whole operands from UB."""
    copy_latency: float = 303
    """Of a copy to or from GM."""
    burst_cycles: float = 4.7
    """The least that one burst of such a copy takes."""
    ragged_burst_cycles: float = 34.5
    """Likewise, if the bursts do not start on multiples of 32 bytes."""
    core_rate: float = 60.4
    """Between GM and one vector core."""
    l2_rate: float = 3800
    """Of all cores together. No measured row reaches it, so it stays at the 7 TB/s of the Ascend C guide."""
    hbm_efficiency: float = 0.814

    # Taken as they are.
    unaligned_efficiency: float = 0.7
    """Of copies that are not aligned to 512 bytes, from the Ascend C best-practice guide."""
    queue_depth: int = 32
    """Of each pipe. The Ascend C table of cube instructions gives it for the cube and MTE1; the others are assumed."""
    flag_latency: float = 3
    """Of a flag or barrier within a core: what tier A's long vector loop leaves unexplained for each barrier."""
    cross_flag_latency: float = 200
    """Assumed to be that of a copy, since it leaves the core. No measurement is known."""
    scalar_ub_cycles: float = 13
    """For each access, with the arithmetic around it. In triton-ascend's profiling guide, a comparison that fell to
    the scalar unit costs 26 cycles for each element that it loads and stores."""
    scalar_gm_cycles: float = 40
    """Assumed: a mix of hits and misses of the scalar unit's cache. No measurement is known."""
    cube_rate: float = 150
    fixpipe_rate: float = 115
    """From GM to L1, and from L0C to GM. mskpp: 260 and 197 GiB/s at 1850 MHz."""
    l0a_rate: float = 256
    l0b_rate: float = 128
    """Both from L1, by the Ascend C table of cube instructions."""

    @property
    def hbm_rate(self) -> float:
        return self.hbm_efficiency * self.hbm_gb_per_s * 1000 / self.clock_mhz


VECTOR_BYTES = 256
"""Of one repeat, and what an on-chip copy moves in a cycle (mskpp: 441 GiB/s from UB to UB)."""

# Clocks and L2 are from CANN's platform_config files. HBM is 1.6 TB/s in the Ascend C guide. The 910B4 has half as
# much HBM, and is taken to have half the bandwidth, as are the chips that share its clock.
_CHIPS = {
    "910B1 910_9391 910_9392": Chip(1850, 192 * _MIB, 1600),
    "910B2 910B2C 910B3 910_9372 910_9381 910_9382": Chip(1800, 192 * _MIB, 1600),
    "910B4": Chip(1500, 96 * _MIB, 800),
    "910B4-1 910_9362": Chip(1500, 168 * _MIB, 800),
}
CHIPS = {f"Ascend{name}": chip for names, chip in _CHIPS.items() for name in names.split()}
