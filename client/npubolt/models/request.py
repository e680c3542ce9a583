"""What a user submits."""

import base64
import math
from typing import Annotated, Literal, NamedTuple

from pydantic import Base64Encoder, BaseModel, ConfigDict, EncodedBytes, Field, field_validator

from npubolt.models.requirements import MOST_REQUIREMENTS, parse_requirement

OptionValue = bool | int | str
Scalar = bool | int | float
DType = Literal[
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16", "bfloat16", "float32"
]
OutputDType = Literal[DType, "float64", "float8_e4m3fn", "float8_e5m2"]
Executor = Literal["simulator", "reference", "npu"]
DEFAULT_TARGET = "Ascend910B4"
_Index = Annotated[int, Field(ge=0, lt=2**31)]


class ExecutorTraits(NamedTuple):
    """What differs between executors for those who plan or show a job."""

    records: bool = False
    """It has instructions to keep for the debugger."""
    interprets: bool = False
    """It runs IR, not the compiler's code, so that it has no times and no sanitizer."""
    needs_device: bool = False


EXECUTORS: dict[Executor, ExecutorTraits] = {
    "simulator": ExecutorTraits(records=True),
    "reference": ExecutorTraits(interprets=True),
    "npu": ExecutorTraits(needs_device=True),
}


class _Strict(BaseModel):
    """A misspelt field is an error, not a silently ignored wish."""

    # Only text that has a constraint is checked for lone surrogates, which no JSON could be made of.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_min_length=0, use_attribute_docstrings=True)


class _OnlyBase64(Base64Encoder):
    """Pydantic's decoder skips what it does not know, and would give other bytes than were meant."""

    @classmethod
    def decode(cls, data: bytes) -> bytes:
        return base64.b64decode(data.translate(None, b" \t\r\n"), validate=True)


class BinaryFile(_Strict):
    """A file that is not text, in a JSON request."""

    base64: Annotated[bytes, EncodedBytes(encoder=_OnlyBase64)]


class TensorArgument(_Strict):
    """A tensor to pass to a kernel: read from `file`, or made from `shape`, `dtype` and `fill`."""

    shape: list[int] | None = None
    dtype: DType | None = None
    fill: Literal["randn", "rand", "zeros", "ones", "arange"] | Scalar | None = None
    """Random fills are seeded."""
    file: str | None = None
    """A .npy, .safetensors or raw .bin file of the job."""
    expect: str | None = None
    """A file with the values that the tensor must hold after the launch."""
    rtol: float | None = Field(None, ge=0)
    atol: float | None = Field(None, ge=0)


Argument = TensorArgument | Scalar | str | None


class LaunchDescription(_Strict):
    """One launch, described as data instead of by a script."""

    kernel: str | None = None
    """May be left out if the file has one kernel."""
    grid: list[int] | None = Field(None, min_length=1, max_length=3)
    args: dict[str, Argument] | list[Argument] = []

    @field_validator("args", mode="before")
    @classmethod
    def _finite(cls, args: object) -> object:
        values = args.values() if isinstance(args, dict) else args if isinstance(args, list) else []
        if any(isinstance(value, float) and not math.isfinite(value) for value in values):
            raise ValueError("JSON has no NaN or infinity. Pass a large finite number, or launch from a script")
        return args

    def tensors(self) -> dict[str, TensorArgument]:
        """The arguments that are tensors, by name or position."""
        arguments = self.args.items() if isinstance(self.args, dict) else enumerate(self.args)
        return {str(key): argument for key, argument in arguments if isinstance(argument, TensorArgument)}


class Tolerance(_Strict):
    """An element is within rounding if `abs(value - truth) <= atol + rtol * abs(truth)`."""

    rtol: float = Field(ge=0)
    atol: float | None = Field(None, ge=0)
    """If None, `rtol` times the median magnitude of the output's true values, zeros aside."""


class RecordRequest(_Strict):
    """The program whose instructions to keep for the debugger."""

    launch: _Index = 0
    program: _Index = 0
    core: _Index | None = None
    step: int | None = Field(None, ge=1, lt=2**63)
    """With `core`, as in a finding. A program too long to keep whole keeps the part that has this instruction."""


class Inquiry(_Strict):
    """Questions about a job's launches that take time to answer."""

    accuracy: bool = False
    """Compare each output with the kernel's results in float64 and in its own types."""
    bisect: bool = False
    """Find the first pass after which the kernel computes something else."""
    only_launch: _Index | None = None
    """The launch to which `accuracy` and `bisect` apply. If None, each different launch."""
    tolerances: dict[OutputDType, Tolerance] = {}
    """For `accuracy` and `bisect`, by an output's type."""
    record: RecordRequest | None = None
    """Keep the instructions of one program for the debugger."""

    @property
    def compares(self) -> bool:
        return self.accuracy or self.bisect

    @property
    def inquires(self) -> bool:
        return self.compares or self.record is not None

    @property
    def named_launches(self) -> list[int]:
        named = {self.only_launch, self.record.launch if self.record else None}
        return sorted(number for number in named if number is not None)


class JobSettings(Inquiry):
    """Everything in a request but the files."""

    entry: str | None = None
    """The file or folder to run. May be left out if there is only one candidate."""
    target: str = DEFAULT_TARGET
    """The chip to compile for: one of those that GET /targets lists."""
    executor: Executor | None = None
    """If None, the simulator, or the reference interpreter for a chip that the simulator does not model."""
    toolchain: str | None = None
    """One of those that GET /toolchains lists. By default, the first that has the target."""
    options: dict[str, OptionValue] = {}
    """Compiler options, in the vendor's spelling without the dashes."""
    passes: list[str] | None = None
    """Run just these bishengir-opt passes on an MLIR file."""
    select: str | None = None
    """A pytest -k expression."""
    args: list[str] = []
    """Arguments for pytest or the script. Tests or paths among them that lie in the entry run in its place."""
    requirements: list[str] = Field([], max_length=MOST_REQUIREMENTS)
    """Python packages for the job, from the server's index, such as `einops==0.8.1`."""
    shards: Annotated[int, Field(ge=1, le=256)] | Literal["auto"] | None = None
    """Splits a suite over workers; it is still one job."""
    runner: Literal["pytest", "python"] | None = None
    """What runs a Python entry. If None, pytest if the entry has tests."""
    env: dict[str, str] = {}
    """Environment variables for the job. The whole project sees them; guests see only their names."""
    compile_only: bool = False
    """Compile each launch, and run none."""
    no_cache: bool = False
    """Compile afresh."""
    checks: bool = True
    """Look for races, uninitialised data and unpaired flags. Bounds and alignment are checked regardless."""
    profile: bool = True
    """Estimate each launch's time on the chip."""
    ignore: list[str] = []
    """Kinds of finding that do not fail the job."""
    launch: LaunchDescription | None = None
    """One launch to run, instead of the entry's own script or tests."""
    project: str = "default"
    """If left out, the sender's only project, or else `default`. A server admin who names a new one makes it."""
    name: str | None = None
    """For the history, in up to 500 characters. By default, the entry."""
    labels: dict[str, str] = {}
    """To find the job by, such as its commit. A name or a value has up to 500 characters."""

    @field_validator("requirements")
    @classmethod
    def _only_names(cls, requirements: list[str]) -> list[str]:
        for each in requirements:
            parse_requirement(each)
        return requirements

    @property
    def traits(self) -> ExecutorTraits:
        return EXECUTORS[self.executor or "simulator"]


class JobRequest(JobSettings):
    files: dict[str, str | BinaryFile]
    """Contents by relative path."""
