"""What a job sandbox and its worker say to each other. The worker trusts none of it."""

from pathlib import Path
from typing import Annotated, Literal, Protocol

from pydantic import BaseModel, Field

from compiler.executable import Executable
from compiler.request import CompileRequest, CompileResult
from npubolt.models.capabilities import Limits, Target
from npubolt.models.request import JobSettings, RecordRequest
from npubolt.models.result import Finding, Launch, Pass, TestResult

# Triton's name for each stage in `kernel.asm`, and the artifact that holds it.
_STAGES = {"ttir": "kernel.ttir.mlir", "ttadapter": "kernel.linalg.mlir", "npuir": "kernel.hivm.mlir"}

BEGUN = b"begun"
"""The reply to an `Assignment`. No code of the user's has run yet, so a sandbox that dies before it is our fault."""


class NpuAccess(BaseModel):
    """The device that a job has to itself."""

    libraries: Path
    """The folder of CANN's runtime."""
    device: int
    """As that runtime numbers it."""
    seconds: float
    """How long one launch may take."""


class Assignment(BaseModel):
    """The first message to a job sandbox."""

    settings: JobSettings
    """With `entry` resolved: a file or folder of the job, or "." for all of it."""
    target: Target
    folder: Path
    """Holds the job's files, and is the working directory."""
    artifacts: Path
    """Files left here become the job's artifacts."""
    threads: int
    memory_bytes: int = Limits().job_memory_bytes
    npu: NpuAccess | None = None


class Compile(BaseModel):
    type: Literal["compile"] = "compile"
    request: CompileRequest


class Compiled(BaseModel):
    """The answer to `Compile`. The worker has recorded the compilation, but not its findings: the host side adds the
    test and the line, and drops those of errors that the script handles."""

    index: int
    """Among the job's compilations. A trial is not one of them, and has -1."""
    succeeded: bool
    findings: list[Finding]
    stages: dict[str, str]
    """The IR that Triton offers as `kernel.asm`, by its keys there."""
    memory: dict[str, int] = {}
    """As in `Compilation`."""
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
                for stage, name in _STAGES.items()
                if name in result.artifacts
            },
            memory=result.compilation.memory,
            executable=result.executable,
            unrunnable=result.unrunnable,
        )


class Report(BaseModel):
    type: Literal["report"] = "report"
    item: Finding | Launch | TestResult


class AskForms(BaseModel):
    type: Literal["forms"] = "forms"
    compilation: int
    first_only: bool


class Forms(BaseModel):
    """The answer to `AskForms`: a compilation's dumps as the reference interpreter reads them."""

    lineage: list[Pass]
    texts: dict[int, str]
    """By the index of the pass. A dump that the vendor's tools cannot read back is missing."""
    failure: Finding | None = None


class AskQuestions(BaseModel):
    """Comes before each launch of a job that examines some."""

    type: Literal["questions"] = "questions"
    compilation: int
    inputs: str = Field(max_length=64)
    tuning: bool


class Questions(BaseModel):
    """The answer to `AskQuestions`."""

    launch: int
    compare: bool
    """Whether the job's `accuracy` and `bisect` apply to this launch."""
    record: RecordRequest | None
    seconds: float


Message = Annotated[Compile | Report | AskForms | AskQuestions, Field(discriminator="type")]


class Worker(Protocol):
    """The worker, as the host side sees it."""

    def compile(self, request: CompileRequest) -> Compiled: ...

    def report(self, item: Finding | Launch | TestResult) -> None: ...

    def forms(self, compilation: int, first_only: bool) -> Forms: ...

    def questions(self, compilation: int, inputs: str, tuning: bool) -> Questions: ...
