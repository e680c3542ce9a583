"""What a worker's compiler accepts. Workers announce it, and the API checks submissions against it."""

from typing import Literal

from pydantic import Field, PositiveInt, computed_field

from npubolt.models.request import DEFAULT_TARGET, Executor, OptionValue
from npubolt.models.result import Model


class Target(Model):
    name: str
    runnable: bool
    """Whether the simulator models this chip."""
    cube_cores: int
    vector_cores: int
    ub_bytes: int
    l1_bytes: int
    l0a_bytes: int
    l0b_bytes: int
    l0c_bytes: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def default(self) -> bool:
        """Whether a job that names no target gets this one."""
        return self.name == DEFAULT_TARGET

    @computed_field  # type: ignore[prop-decorator]
    @property
    def executor(self) -> Executor:
        """What runs a job that names no executor."""
        return "simulator" if self.runnable else "reference"


class Option(Model):
    name: str
    type: Literal["bool", "int", "ints", "choice"]
    """`ints` is text: whole numbers with commas between them, each within the bounds."""
    help: str
    default: OptionValue | None = None
    minimum: int | None = None
    maximum: int | None = None
    choices: list[str] | None = None


class OfferedToolchain(Model):
    """A compiler that a job can name as its `toolchain`."""

    name: str
    versions: dict[str, str]
    """By package or tool."""
    default: bool
    simulates: bool
    """Whether the simulator can run what it compiles."""
    device_binaries: bool
    """Whether it has a CANN, which makes kernel.o."""
    lacks: dict[str, list[str]]
    """By tool, the options that it does not have."""
    lacks_targets: list[str] = Field(default_factory=list)


class Capabilities(Model):
    versions: dict[str, str]
    """By package name."""
    targets: list[Target]
    options: list[Option]
    choices: list[OfferedToolchain] = Field(default_factory=list)


class Health(Model):
    status: Literal["ok", "starting"]
    """`starting` until a worker has announced itself."""
    version: str


class Limits(Model):
    source_bytes: PositiveInt = 200_000_000
    source_files: PositiveInt = 20_000
    tensor_bytes: PositiveInt = 512_000_000
    job_seconds: PositiveInt = 600
    """For a script, and for each test of a suite."""
    suite_seconds: PositiveInt = 6 * 3600
    job_memory_bytes: PositiveInt = 8_000_000_000
    job_disk_bytes: PositiveInt = 2_000_000_000
    job_processes: PositiveInt = 64
    output_bytes: PositiveInt = 4_000_000
    compile_seconds: PositiveInt = 120
