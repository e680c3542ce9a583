"""What the service answers about a job."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from npubolt.models.request import JobSettings, OptionValue, Scalar

Status = Literal["queued", "running", "passed", "failed", "error", "cancelled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")
Stage = Literal["triton", "linalg", "hfusion", "hivm", "final", "llvm"]
AccuracyVerdict = Literal["within-rounding", "lost-to-precision", "wrong"]
FindingKind = Literal[
    "compile-error",
    "compiler-crash",
    "compiler-fallback",
    "memory-overflow",
    "grid-limit",
    "out-of-bounds",
    "misaligned",
    "overlap",
    "uninitialized",
    "race",
    "deadlock",
    "unpaired-sync",
    "assert",
    "mismatch",
    "wrong-result",
    "precision",
    "scalar-fallback",
    "small-copies",
    "idle-cores",
    "many-programs",
    "no-overlap",
    "exception",
    "limit",
    "unsupported",
    "illegal-instruction",
    "bad-launch",
    "device-error",
    "nothing-to-run",
    "unchecked",
    "package",
    "package-version",
    "regression",
    "service",
]
SPEED_ADVICE: tuple[FindingKind, ...] = ("scalar-fallback", "small-copies", "idle-cores", "many-programs", "no-overlap")


class Model(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class SourceLine(Model):
    file: str
    """Relative to the job."""
    line: int


class Finding(Model):
    kind: FindingKind
    severity: Literal["error", "warning", "advice"] = "error"
    origin: Literal["kernel", "compiler"] = "kernel"
    message: str
    file: str | None = None
    line: int | None = None
    stack: list[SourceLine] = []
    """The calls that the line was inlined into, innermost first."""
    count: int = 1
    """How often the launch repeated it. The message tells of the first time."""
    compilation: int | None = None
    """An index into the job's compilations: the one that gave it, or that its launch ran."""
    launch: int | None = None
    """An index into the job's launches."""
    program: int | None = None
    """The program's number in launch order: the grid's last axis runs fastest, or with `triton-3.6` its first."""
    core: int | None = None
    """Which of the program's cores, the cube core first."""
    step: int | None = None
    """The instruction's number on that core, from 1."""
    test: str | None = None
    """The test during which it arose."""
    ignored: bool = False
    """Whether the job's `ignore` excuses it."""


class TestResult(Model):
    __test__ = False  # for pytest, which would collect this class by its name

    name: str
    outcome: Literal["passed", "failed", "skipped"]
    seconds: float = 0
    message: str | None = None
    launches: int | None = None
    """How many kernels it launched. None in a job from before they were counted."""


class Compilation(Model):
    kernel: str
    cached: bool = False
    succeeded: bool = True
    options: dict[str, OptionValue] = {}
    """What the vendor's compiler was given, Triton's own flags included."""
    seconds: float = 0
    memory: dict[str, int] = {}
    """The bytes that it needs of each on-chip memory that it uses: UB, L1, L0A, L0B and L0C."""
    toolchain: str = ""
    binary: Literal["npu", "simulator"] | None = None
    """`npu` if CANN made the artifact `kernel.o`; `simulator` if there is only code for the worker's CPU."""
    binary_note: str | None = None
    """Why final HIVM did not become `kernel.o`, and the command that finishes it."""


class Output(Model):
    """A tensor that a described or generated launch wrote."""

    name: str
    shape: list[int]
    dtype: str
    artifact: str
    matches: bool | None = None
    """None if it was compared with nothing."""


class Launch(Model):
    kernel: str
    grid: tuple[int, int, int]
    compilation: int
    """An index into the job's compilations."""
    test: str | None = None
    tensors: str = ""
    """The types and shapes of its tensor arguments, as `float32[64,512], int32[64]`."""
    simulator_seconds: float = 0
    """How long the simulator took. It says nothing of a device."""
    outputs: list[Output] = []
    estimated_us: float | None = None
    """How long it would take on the chip. None if it was not profiled, or a fault stopped it."""
    measured_us: float | None = None
    """How long it took on a device, with the executor `npu`."""
    pipes: dict[str, float] = {}
    """The share of that time for which each pipe would be busy, under the vendor's names, such as `aiv_vec`."""
    bottleneck: str | None = None
    """One sentence."""
    profile: int | None = None
    """The number of its profile among the job's. Launches that did the same share one, and a job keeps only so many."""
    tuning: bool = False
    """Whether the autotuner launched it to try a configuration."""
    config: dict[str, Scalar | str | None] = {}
    """The configuration that it tried, as in the autotuner's table."""
    inputs: str = ""
    """A hash of its grid and arguments, by which a linked job knows that it repeats this launch."""
    interpreted: int | None = None
    """The pass whose dump the reference interpreter ran. Such a run is not instruction-level, and has no profile."""
    accuracy: AccuracyVerdict | None = None
    """If it has an accuracy report."""
    bisected: bool = False
    culprit: int | None = None
    """The pass after which its bisection found the result to depart."""


class JobSummary(Model):
    id: str
    url: str
    """The job's page in the browser."""
    status: Status
    name: str
    person: str
    """Who submitted it."""
    pinned: bool
    project: str
    target: str
    labels: dict[str, str]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    parent: str | None = None
    """The job that this one repeats, with the same compilations, to answer an inquiry."""

    @property
    def seconds(self) -> float:
        """How long it ran. 0 until it has ended."""
        return (self.finished_at - self.started_at).total_seconds() if self.started_at and self.finished_at else 0


class Shards(Model):
    """How far a suite that was split has come. A shard's results join the job's when it ends."""

    count: int
    ended: int
    reruns: int
    """How often one lost its worker, and started over."""
    tests: int
    done: int
    """Of the tests, those of running shards included."""
    failed: int


class Job(JobSummary):
    queue_position: int | None = None
    """While it is queued, about how many jobs will start before it."""
    settings: JobSettings
    files: list[str]
    stdout: str
    """What the script and its kernels printed, standard error included."""
    findings: list[Finding]
    tests: list[TestResult]
    compilations: list[Compilation]
    launches: list[Launch]
    packages: dict[str, str] = {}
    """The version of each package that its `requirements` gave it, dependencies included."""
    shards: Shards | None = None
    """None unless its suite was split."""


class JobFilter(Model):
    """Which jobs to list."""

    model_config = ConfigDict(extra="forbid")

    status: Status | None = None
    person: str | None = None
    pinned: bool | None = None
    project: str | None = None
    target: str | None = None
    parent: str | None = None
    """The job that they are linked to."""
    kernel: str | None = None
    """The name of a kernel that the job compiled."""
    name: str | None = None
    """Text in the job's name, in any case."""
    text: str | None = None
    """Text in the job's present or submitted name, entry, labels as NAME=VALUE or kernels, or its id's start."""
    label: list[str] = []
    """NAME=VALUE, or NAME for any value. A job must have them all."""
    limit: int = Field(50, ge=1, le=500)
    cursor: int | None = Field(None, ge=0, lt=2**63)
    """The `next_cursor` of the page before."""


class JobUpdate(Model):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str | None = Field(None, min_length=1, max_length=500, pattern=r"^[^\x00]*$")
    pinned: bool | None = None


class JobPage(Model):
    jobs: list[JobSummary]
    next_cursor: int | None
    """Pass it as `cursor` for the next page. None on the last one."""


class Pass(Model):
    index: int
    name: str
    """As the tool's command line spells it."""
    stage: Stage
    changed: bool
    failed: bool = False
    attempt: int = 0
    """Counts the compiler's own retries."""
    added: int = 0
    """Lines, not counting those in which only the names of values changed."""
    removed: int = 0


class PassDump(Model):
    """The whole module after a pass."""

    ir: str
    sources: list[SourceLine]
    lines: list[list[int]]
    """For each line of `ir`, indices into `sources`: where it came from, then the calls that it was inlined into."""


class Artifact(Model):
    name: str
    """A relative path; those of compilation N start with `compilations/N/`."""
    size: int
    sha256: str
