"""What every executor does. No caller asks which it has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from compiler.executable import Parameter
from host.compilations import CompiledKernel
from npubolt.models.execution import Grid, Outcome, Tensor, Value
from npubolt.models.result import Finding
from simulator.kernel import Observer
from simulator.trace import Traces


@dataclass(frozen=True)
class Call:
    """A launch that is about to run."""

    kernel: CompiledKernel
    grid: Grid
    arguments: Sequence[Value]
    reachable: Sequence[Tensor] = ()
    """The other tensors to which the kernel may find addresses in memory."""


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: list[Parameter]
    """Those that a caller passes."""
    interpreted: int | None = None
    """The pass whose dump runs, if it is not the compiler's code that does."""


class Unrunnable(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class Executor(Protocol):
    @property
    def caveat(self) -> Finding | None:
        """What a job that runs on it should know."""

    def signature(self, kernel: CompiledKernel) -> Signature:
        """Raises Unrunnable."""

    def run(self, call: Call, profile: bool = False, observer: Observer | None = None) -> Outcome[Traces]:
        """Works on the caller's memory. The kernel must have a signature, and its faults are findings.

        An executor without instructions has no traces to keep for `profile`, and nothing to show to `observer`.
        """
