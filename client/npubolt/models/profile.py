"""Where a launch's time would go on the chip. All of it is estimated: docs/profiling.md says how, and how well."""

from typing import Literal

from pydantic import ConfigDict, Field

from npubolt.models.result import Model, SourceLine

PipeName = Literal[
    "aiv_vec",
    "aiv_scalar",
    "aiv_mte2",
    "aiv_mte3",
    "aic_mac",
    "aic_scalar",
    "aic_mte1",
    "aic_mte2",
    "aic_mte3",
    "aic_fixpipe",
]
"""As the vendor's profilers name them: `aiv` is a vector core, `aic` a cube core."""
PathName = Literal[
    "GM>UB",
    "UB>GM",
    "GM>L1",
    "L1>GM",
    "L1>L0A",
    "L1>L0B",
    "L0C>GM",
    "GM>scalar",
    "scalar>GM",
    "UB>vector",
    "vector>UB",
    "UB>scalar",
    "scalar>UB",
]
MOST_SPANS = 200_000
"""Of a timeline."""
MOST_PROFILES = 200
MOST_TRIALS = 2_000
"""Of a job."""
TUNINGS_ARTIFACT = "profiles/autotune.json"
Config = dict[str, bool | int | float | str | None]
"""The constants and options of one configuration of the autotuner."""


def spell_config(config: Config) -> str:
    return " ".join(f"{name}={value}" for name, value in config.items())


def profile_artifact(number: int) -> str:
    return f"profiles/{number}/profile.json"


def timeline_artifact(number: int) -> str:
    return f"profiles/{number}/timeline.json"


class _Figures(Model):
    model_config = ConfigDict(allow_inf_nan=False)


class Cost(_Figures):
    """Summed over all programs and cores."""

    calls: int
    cycles: int
    """For which a pipe was busy with it."""
    stall_cycles: int
    """For which a pipe had work and waited here, at a flag or barrier."""


class InstructionCost(Cost):
    """One kind of instruction of one operation of final HIVM."""

    name: str
    pipe: PipeName
    operation: str
    stack: list[SourceLine]
    """Its source line, then the calls that it was inlined into. Empty if that is unknown."""
    bytes: int = 0


class LineCost(Cost):
    """Lines are the innermost of their instructions."""

    file: str
    line: int
    pipes: dict[PipeName, int]
    """`cycles` by pipe."""
    share: float
    """Of the cycles of all lines."""


class CoreUse(_Figures):
    name: str
    """`aiv3` or `aic0`."""
    programs: int
    cycles: int
    """In which it had a program."""
    pipes: dict[PipeName, int]
    """Busy cycles."""
    stalls: dict[PipeName, int]
    """Cycles at flags and barriers."""
    instructions: dict[PipeName, int]
    operations: int
    """As in `Roofline`."""
    bytes: dict[PathName, int]


class Roofline(_Figures):
    """Draw the roof as min(peak_gops, intensity * peak_gb_per_s), and the launch at (intensity, gops)."""

    unit: Literal["vector", "cube"]
    operations: int
    """One for each element of a vector instruction, two for each multiply-add of the cube."""
    bytes: int
    """To and from GM."""
    intensity: float
    """Operations per byte."""
    gops: float
    gb_per_s: float
    peak_gops: float
    peak_gb_per_s: float
    """For this launch's mix of L2 and HBM."""
    bound: Literal["compute", "memory", "latency"]
    """As msprof judges: latency, unless the launch reaches 80% of the roof."""


class Profile(_Figures):
    kernel: str
    config: Config = Field(default_factory=dict)
    """If it is the profile of a configuration that the autotuner tried."""
    target: str
    grid: tuple[int, int, int]
    programs: int
    estimated_us: float
    clock_mhz: float = Field(gt=0)
    """Cycles per microsecond."""
    bottleneck: str
    """One sentence."""
    pipes: dict[PipeName, float]
    """The share of the time of the cores that had programs for which each pipe was busy."""
    bytes: dict[PathName, int]
    l2_hit_rate: float
    """The share of the bytes to and from GM that stay in L2."""
    vector_lane_use: float | None
    """The share of the vector unit's lanes that were active. None if it did nothing."""
    balance: float
    """The mean time of the chip's cores, idle ones included, over the longest."""
    cores: list[CoreUse] = Field(max_length=256)
    """Every core of the kinds that the kernel uses."""
    roofline: Roofline
    lines: list[LineCost]
    """Costliest first."""
    instructions: list[InstructionCost]
    """Costliest first."""
    extrapolated: bool = False
    """Whether some programs were too long or too varied to keep, and were scaled from the part that was kept."""


class Track(_Figures):
    """One pipe of one core. The lists run in parallel, by start; spans do not overlap. Times are in cycles."""

    core: str
    pipe: PipeName
    starts: list[int]
    lengths: list[int]
    instructions: list[int]
    """Indices into the profile's `instructions`. Those with `stall_cycles` are stalls."""


class Arrows(_Figures):
    """From the moment at which a flag is set to the end of the wait that it held up. The lists run in parallel."""

    from_tracks: list[int]
    from_cycles: list[int]
    to_tracks: list[int]
    to_cycles: list[int]


class ProgramSpan(_Figures):
    core: str
    program: int
    start: int
    length: int


class Timeline(_Figures):
    sample: str
    """A sentence that says which programs are shown."""
    cycles: int
    """Of the whole launch."""
    programs: list[ProgramSpan]
    tracks: list[Track]
    arrows: Arrows


class Trial(_Figures):
    config: Config
    estimated_us: float | None
    """None if it did not compile, was only compiled, or was not timed."""
    ub_bytes: int | None
    compilation: int | None
    """An index into the job's compilations, which tells whether it compiled. None if it never got that far."""
    profile: int | None
    chosen: bool = False


class Tuning(_Figures):
    """The configurations that triton.autotune tried for one key."""

    kernel: str
    key: str
    trials: list[Trial]


class Tunings(_Figures):
    tunings: list[Tuning]
