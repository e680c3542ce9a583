"""A compilation, made ready for one of the three executors."""

from collections.abc import Sequence
from functools import cached_property

from compiler.executable import Executable, Parameter
from compiler.request import CompileRequest
from host.inquiry.dumps import Dumps, Runnable
from host.npu.device import Device
from host.npu.kernel import NpuKernel
from npubolt.models.execution import Grid, Outcome, Tensor, Value
from npubolt.models.result import Finding
from reference import launch as reference
from reference.errors import Fault
from reference.interpreter import execute
from simulator.kernel import Kernel, Observer
from simulator.trace import Traces
from worker.protocol import Assignment, Worker


class Program:
    """It runs on the simulator. Its subclasses run elsewhere."""

    def __init__(self, assignment: Assignment, worker: Worker, request: CompileRequest) -> None:
        self.compiled = worker.compile(request)
        self.uses_raw_addresses = "tt.int_to_ptr" in request.ir
        self.dumps = Dumps(worker, self.compiled.index, request.kernel)
        self._threads, self._checks = assignment.threads, assignment.settings.checks

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.compiled.findings if finding.severity == "error"]

    @cached_property
    def refusal(self) -> Finding | None:
        """Why the executor cannot run it. All that follows needs this to be None."""
        return self.compiled.unrunnable

    @property
    def name(self) -> str:
        return self._executable.kernel

    @cached_property
    def parameters(self) -> list[Parameter]:
        """Those that a caller passes."""
        return self._executable.arguments

    def run(
        self, grid: Grid, values: Sequence[Value], reachable: Sequence[Tensor], profile: bool, observer: Observer | None
    ) -> Outcome[Traces]:
        """Only the simulator has instructions to show to an `observer`."""
        return self.kernel.launch(
            grid,
            values,
            threads=self._threads,
            reachable=reachable,
            checks=self._checks,
            profile=profile,
            observer=observer,
        )

    @cached_property
    def kernel(self) -> Kernel:
        return Kernel(self._executable)

    @property
    def _executable(self) -> Executable:
        assert self.compiled.executable is not None
        return self.compiled.executable


class DeviceProgram(Program):
    def __init__(self, assignment: Assignment, worker: Worker, request: CompileRequest, device: Device) -> None:
        super().__init__(assignment, worker, request)
        self._device = device

    def run(
        self, grid: Grid, values: Sequence[Value], reachable: Sequence[Tensor], profile: bool, observer: Observer | None
    ) -> Outcome[Traces]:
        return NpuKernel(self.kernel, self._device).launch(
            grid, values, threads=self._threads, reachable=reachable, checks=self._checks, profile=profile
        )


class InterpretedProgram(Program):
    def __init__(self, assignment: Assignment, worker: Worker, request: CompileRequest) -> None:
        super().__init__(assignment, worker, request)
        self._is_of_passes = request.passes is not None

    @property
    def dump(self) -> Runnable:
        """The kernel as it was written, or what the job's own passes made of it."""
        return self.dumps.last if self._is_of_passes else self.dumps.first

    @cached_property
    def refusal(self) -> Finding | None:
        try:
            self.parameters, self.dump  # noqa: B018
        except Fault as fault:
            return fault.finding
        return None

    @property
    def name(self) -> str:
        return self.dump.module.kernel

    @cached_property
    def parameters(self) -> list[Parameter]:
        return self.dumps.first.parameters()

    def run(
        self, grid: Grid, values: Sequence[Value], reachable: Sequence[Tensor], profile: bool, observer: Observer | None
    ) -> Outcome[Traces]:
        return execute(self.dump.module, reference.Launch(grid, values, reachable))
