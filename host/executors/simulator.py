"""Runs the compiler's code on the simulated AI Core."""

from host.compilations import CompiledKernel
from host.executors.protocol import Call, Signature, Unrunnable
from npubolt.models.execution import Outcome
from simulator.kernel import Kernel, Observer
from simulator.trace import Traces


class SimulatorExecutor:
    caveat = None

    def __init__(self, threads: int, checks: bool) -> None:
        self._threads, self._checks = threads, checks
        self._loaded: dict[CompiledKernel, Kernel] = {}

    def signature(self, kernel: CompiledKernel) -> Signature:
        if kernel.compiled.unrunnable:
            raise Unrunnable(kernel.compiled.unrunnable)
        return Signature(kernel.executable.kernel, kernel.executable.arguments)

    def run(self, call: Call, profile: bool = False, observer: Observer | None = None) -> Outcome[Traces]:
        if call.kernel not in self._loaded:
            self._loaded[call.kernel] = Kernel(call.kernel.executable)
        return self._loaded[call.kernel].launch(
            call.grid,
            call.arguments,
            threads=self._threads,
            reachable=call.reachable,
            checks=self._checks,
            profile=profile,
            observer=observer,
        )
