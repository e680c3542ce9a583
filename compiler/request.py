"""What goes into and comes out of one compilation."""

from pydantic import BaseModel, ConfigDict, JsonValue

from compiler.executable import Executable
from npubolt.models.request import OptionValue
from npubolt.models.result import Compilation, Finding, Pass, PassDump

# These may come of the machine's state, not of the request.
_NEVER_REPEATED = {"limit", "service", "compiler-crash"}


class CompileRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    ir: str
    """MLIR text at any level. From Triton's front end: TTIR before any pass, with locations relative to the job."""
    file: str | None = None
    """The job's file that holds `ir`, if the user wrote it."""
    kernel: str | None = None
    """The function to run, if the user named one."""
    target: str
    toolchain: str | None = None
    """None for the first that has the target."""
    options: dict[str, OptionValue] = {}
    """The job's options. They win over those that `launch_options` imply."""
    launch_options: dict[str, OptionValue] = {}
    """Triton's launch options that are set, by their names in NPUOptions, and `all_blocks_parallel`."""
    passes: list[str] | None = None
    trial: bool = False
    """Asks only whether the kernel fits on the chip. The result has no passes, artifacts or executable."""


class CompileResult(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    compilation: Compilation
    findings: list[Finding]
    passes: list[Pass]
    dumps: dict[int, PassDump]
    """By the index of each pass that changed the IR. Index 0 is the input."""
    artifacts: dict[str, bytes]
    executable: Executable | None = None
    triton_metadata: dict[str, JsonValue] = {}
    """What Triton's back end has added to its record of the kernel."""
    unrunnable: Finding | None = None
    """Why a kernel that compiled has no executable. It is reported only if the kernel is launched."""

    @property
    def is_repeatable(self) -> bool:
        """Whether it may be cached."""
        faults = [found for found in [*self.findings, self.unrunnable] if found and found.severity != "advice"]
        return not any(fault.kind in _NEVER_REPEATED for fault in faults)
