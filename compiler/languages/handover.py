"""What a Triton adapter does: it takes TTIR to linalg, and says what Triton's back end would do with that."""

from collections.abc import Mapping
from importlib import import_module
from typing import Protocol, cast

from pydantic import BaseModel, JsonValue

from compiler.capture.runner import Runner
from compiler.executable import GridMapping, Launcher
from compiler.toolchains.toolchain import FrontEnd
from npubolt.models.capabilities import Target
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding

TTIR = "kernel.ttir.mlir"
LINALG = "kernel.linalg.mlir"
LaunchOptions = Mapping[str, OptionValue]


class Handover(BaseModel):
    """From Triton's back end to bishengir-compile, and to its own launcher."""

    options: dict[str, OptionValue]
    flags: list[str] = []
    """Those that are no option of a job's. One may name the target."""
    mapping: GridMapping = GridMapping()
    launcher: Launcher = Launcher()
    metadata: dict[str, JsonValue] = {}
    """What the back end has added to Triton's record of the kernel."""


class TritonAdapter(Protocol):
    """Its functions raise CompileFailed."""

    def check(self, launch: LaunchOptions) -> list[Finding]:
        """Returns warnings."""

    def for_linalg(self, launch: LaunchOptions, target: Target) -> Handover:
        """For a job that starts from what Triton's passes made."""

    def to_linalg(self, runner: Runner, launch: LaunchOptions, target: Target) -> Handover:
        """From the file SOURCE to the files TTIR and LINALG. The history ends with the compiler's input."""


def adapter_of(front_end: FrontEnd) -> TritonAdapter:
    """Imports its Triton."""
    front_end.activate()
    return cast(TritonAdapter, import_module(f".{front_end.adapter}", __package__))
