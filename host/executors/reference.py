"""Runs a kernel's IR on the reference interpreter."""

from host.compilations import CompiledKernel
from host.dumps import DecodedDump
from host.executors.protocol import Call, Signature, Unrunnable
from npubolt.models.execution import Outcome
from npubolt.models.result import Finding
from reference.errors import Fault
from reference.interpreter import execute
from reference.launch import Launch
from simulator.kernel import Observer
from simulator.trace import Traces

_NOT_INSTRUCTION_LEVEL = Finding(
    kind="unchecked",
    severity="advice",
    message="This job's kernels run on the reference interpreter, which computes what their IR says before the "
    "compiler's passes. That is not instruction-level: there is no profile, timers read 1 us, and races, alignment and "
    "uninitialised data go unchecked. `bisect` checks the passes too, as far as their IR can be interpreted.",
)


class ReferenceExecutor:
    def __init__(self, after_passes: bool) -> None:
        """With `after_passes`, it runs what the job's own passes made of a kernel, and not the kernel as written."""
        self._after_passes = after_passes
        self.caveat = None if after_passes else _NOT_INSTRUCTION_LEVEL

    def signature(self, kernel: CompiledKernel) -> Signature:
        try:
            parameters, dump = kernel.dumps.first.parameters(), self._dump(kernel)
        except Fault as fault:
            raise Unrunnable(fault.finding) from fault
        return Signature(dump.module.kernel, parameters, dump.after.index)

    def run(self, call: Call, profile: bool = False, observer: Observer | None = None) -> Outcome[Traces]:
        return execute(self._dump(call.kernel).module, Launch(call.grid, call.arguments, call.reachable))

    def _dump(self, kernel: CompiledKernel) -> DecodedDump:
        return kernel.dumps.last if self._after_passes else kernel.dumps.first
