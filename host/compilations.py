"""Asks the compile service once for each kernel."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from compiler.executable import Executable
from compiler.request import CompileRequest
from host.dumps import Dumps
from host.protocol import Compiled, CompileService
from host.reporter import Reporter
from npubolt.models.request import JobSettings, OptionValue
from npubolt.models.result import Finding


@dataclass(frozen=True, eq=False)
class CompiledKernel:
    compiled: Compiled
    dumps: Dumps
    uses_raw_addresses: bool

    @property
    def findings(self) -> list[Finding]:
        return [each.model_copy(update={"compilation": self.compiled.index}) for each in self.compiled.findings]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def executable(self) -> Executable:
        """Only for a kernel that has one."""
        assert self.compiled.executable is not None
        return self.compiled.executable


class Intercepted(BaseException):
    """Not an Exception, so that a script's own handlers let it through."""

    def __init__(self, ir: str) -> None:
        self.ir = ir


class Compilations:
    def __init__(self, compiler: CompileService, settings: JobSettings, target: str, reporter: Reporter) -> None:
        self._compiler, self._settings, self._target, self._reporter = compiler, settings, target, reporter
        self._lock = threading.RLock()
        self._kernels: dict[str, CompiledKernel] = {}
        self._is_intercepting = False

    def compile(
        self,
        ir: str,
        *,
        file: str | None = None,
        name: str | None = None,
        launch_options: dict[str, OptionValue] | None = None,
    ) -> CompiledKernel:
        """Reports warnings and our own failures. Errors are left to the caller, since a script may expect them."""
        if self._is_intercepting:
            raise Intercepted(ir)
        request = CompileRequest(
            ir=ir,
            file=file,
            kernel=name,
            target=self._target,
            options=self._settings.options,
            launch_options=launch_options or {},
            passes=self._settings.passes if file else None,
        )
        key = request.model_dump_json()
        with self._lock:
            if key not in self._kernels:
                compiled = self._compiler.compile(request)
                dumps = Dumps(self._compiler, compiled.index, name)
                self._kernels[key] = CompiledKernel(compiled, dumps, "tt.int_to_ptr" in ir)
        kernel = self._kernels[key]
        for finding in kernel.findings:
            if finding.severity != "error" or finding.kind == "service":
                self._reporter.report(finding)
        return kernel

    def try_fitting(self, ir: str, launch_options: dict[str, OptionValue]) -> Compiled:
        """Asks only whether it fits on the chip. It is none of the job's compilations."""
        request = CompileRequest(ir=ir, target=self._target, launch_options=launch_options, trial=True)
        return self._compiler.compile(request)

    @contextmanager
    def intercepting(self) -> Iterator[None]:
        """In the block, `compile` raises Intercepted."""
        self._is_intercepting = True
        try:
            yield
        finally:
            self._is_intercepting = False
