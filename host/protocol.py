"""All that the host needs from its surroundings: an assignment, a compiler to ask, and a sink for results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel, JsonValue

from compiler.executable import Executable
from compiler.request import CompileRequest, CompileResult
from compiler.toolchains.toolchain import FrontEnd
from npubolt.models.capabilities import Limits, Target
from npubolt.models.request import JobSettings, RecordRequest
from npubolt.models.result import Finding, Launch, Pass, TestResult

# Triton's name for each stage in `kernel.asm`, and the artifact that holds it.
STAGES = {"ttir": "kernel.ttir.mlir", "ttadapter": "kernel.linalg.mlir", "npuir": "kernel.hivm.mlir"}


class NpuAccess(BaseModel):
    """The device that a job has to itself."""

    libraries: Path
    """The folder of CANN's runtime."""
    device: int
    """As that runtime numbers it."""
    seconds: float
    """How long one launch may take."""


class Assignment(BaseModel):
    """What to run, and where."""

    settings: JobSettings
    """With `entry` resolved: a file or folder of the job, or "." for all of it."""
    target: Target
    front_end: FrontEnd
    folder: Path
    """Holds the job's files, and is the working directory."""
    artifacts: Path
    """Files left here become the job's artifacts."""
    packages: Path | None = None
    """Holds the packages that were installed for the job."""
    threads: int
    memory_bytes: int = Limits().job_memory_bytes
    npu: NpuAccess | None = None
    seconds: float = Limits().job_seconds
    """For the script, or for each test."""
    stack_file: Path | None = None
    """Where to leave Python's stack before dying."""
    done: set[str] = set()
    """The files and classes that an earlier process of this job has reported, since it could not collect them."""


class Compiled(BaseModel):
    """A compilation's findings are not reported yet: the host adds the test and the line, and drops those of errors
    that the script handles."""

    index: int
    """Among the job's compilations. A trial is not one of them, and has -1."""
    succeeded: bool
    findings: list[Finding]
    stages: dict[str, str]
    """The IR that Triton offers as `kernel.asm`, by its keys there."""
    memory: dict[str, int] = {}
    """As in `Compilation`."""
    triton_metadata: dict[str, JsonValue] = {}
    executable: Executable | None
    unrunnable: Finding | None

    @classmethod
    def of(cls, result: CompileResult, index: int) -> "Compiled":
        return cls(
            index=index,
            succeeded=result.compilation.succeeded,
            findings=result.findings,
            stages={
                stage: result.artifacts[name].decode(errors="replace")
                for stage, name in STAGES.items()
                if name in result.artifacts
            },
            memory=result.compilation.memory,
            triton_metadata=result.triton_metadata,
            executable=result.executable,
            unrunnable=result.unrunnable,
        )


class Forms(BaseModel):
    """A compilation's dumps as the reference interpreter reads them."""

    lineage: list[Pass]
    texts: dict[int, str]
    """By the index of the pass. A dump that the vendor's tools cannot read back is missing."""
    failure: Finding | None = None


class InquiryPlan(BaseModel):
    """The part of the job's inquiry that applies to one launch."""

    launch: int
    compare: bool
    """Whether `accuracy` and `bisect` do."""
    record: RecordRequest | None
    seconds: float


class Share(BaseModel):
    """Which of the tests that it collected a process is to run."""

    positions: list[int]


class CompileService(Protocol):
    def compile(self, request: CompileRequest) -> Compiled: ...

    def forms(self, compilation: int, first_only: bool) -> Forms: ...


class Sink(Protocol):
    """It numbers the launches, since a job may fork."""

    def report(self, item: Finding | TestResult) -> None: ...

    def launched(self, launch: Launch, findings: Sequence[Finding]) -> None: ...

    def collected(self, tests: Sequence[str]) -> Share: ...

    def running(self, test: str | None) -> None:
        """A suite begins that test or the collection of that file, or with None is between them."""

    def end_suite(self) -> None: ...

    def plan_inquiry(self, compilation: int, inputs: str, tuning: bool) -> InquiryPlan:
        """Comes before each launch of a job that has an inquiry."""
