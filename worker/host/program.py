"""A compilation, made ready for the job's executor."""

from functools import cached_property

from compiler.executable import Executable, Parameter
from compiler.request import CompileRequest
from npubolt.request import Executor
from npubolt.result import Finding
from reference.errors import Fault
from simulator.kernel import Kernel
from worker.host.inquiry.dumps import Dumps, Runnable
from worker.host.npu.device import Device
from worker.host.npu.kernel import NpuKernel
from worker.protocol import Worker


class Program:
    def __init__(
        self, worker: Worker, request: CompileRequest, executor: Executor | None, device: Device | None
    ) -> None:
        self.compiled = worker.compile(request)
        self.uses_raw_addresses = "tt.int_to_ptr" in request.ir
        self.dumps = Dumps(worker, self.compiled.index, request.kernel)
        self._device = device
        self._is_interpreted = executor == "reference"
        self._is_of_passes = request.passes is not None

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.compiled.findings if finding.severity == "error"]

    @cached_property
    def refusal(self) -> Finding | None:
        """Why the executor cannot run it. The properties below need this to be None."""
        if not self._is_interpreted:
            return self.compiled.unrunnable
        try:
            self.parameters, self.interpreted  # noqa: B018
        except Fault as fault:
            return fault.finding
        return None

    @cached_property
    def interpreted(self) -> Runnable | None:
        """What the reference executor runs: the kernel as it was written, or what the job's own passes made of it."""
        if not self._is_interpreted:
            return None
        return self.dumps.last if self._is_of_passes else self.dumps.first

    @cached_property
    def kernel(self) -> Kernel | NpuKernel:
        return NpuKernel(self._executable, self._device) if self._device else Kernel(self._executable)

    @property
    def name(self) -> str:
        return self.interpreted.program.kernel if self.interpreted else self._executable.kernel

    @cached_property
    def parameters(self) -> list[Parameter]:
        """Those that a caller passes."""
        return self.dumps.first.parameters() if self._is_interpreted else self._executable.arguments

    @property
    def _executable(self) -> Executable:
        assert self.compiled.executable is not None
        return self.compiled.executable
