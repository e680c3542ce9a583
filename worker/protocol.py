"""What a job sandbox and its worker say to each other. The worker trusts none of it."""

from pathlib import Path
from typing import Annotated, Literal, Protocol

from pydantic import BaseModel, Field

from compiler.executable import Executable
from compiler.request import CompileRequest
from npubolt.request import JobSettings
from npubolt.result import Finding, Launch, TestResult
from npubolt.toolchain import Target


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


class Report(BaseModel):
    type: Literal["report"] = "report"
    item: Finding | Launch | TestResult


Message = Annotated[Compile | Report, Field(discriminator="type")]


class Worker(Protocol):
    """The worker, as the host side sees it."""

    def compile(self, request: CompileRequest) -> Compiled: ...

    def report(self, item: Finding | Launch | TestResult) -> None: ...
