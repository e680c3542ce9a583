"""From IR to an executable, with everything that a user may want to see on the way."""

import time
from pathlib import Path

from compiler.errors import CompileFailed, nearest, refusal
from compiler.history import KEPT_BYTES
from compiler.lowering import Lowering
from compiler.request import CompileRequest, CompileResult
from compiler.runner import Runner
from compiler.targets import TARGETS
from compiler.tools import Tools, script
from npubolt.result import Compilation, Finding
from npubolt.toolchain import Limits, Target


class Compiler:
    """Make one before confinement; then `compile` in any number of forked, confined children."""

    def __init__(self, cache: Path, seconds: float = Limits().compile_seconds) -> None:
        """`seconds` is how long the vendor's tools may take over one compilation."""
        self._tools = Tools(cache)
        self._seconds = seconds

    def compile(self, request: CompileRequest, folder: Path) -> CompileResult:
        """Writes only in `folder`. Whatever is wrong with the request comes back as findings."""
        started = time.monotonic()
        runner = Runner(self._tools, folder, request.file or "kernel.mlir", self._seconds)
        lowering = Lowering(request, runner)
        errors = []
        unrunnable = None
        try:
            target = _target(request.target)
            if request.passes is None:
                lowering.to_final_hivm(target)
                unrunnable = Finding(kind="unsupported", message=f"The simulator does not model {target.name}.")
            else:
                lowering.run_passes(request.passes, target)
        except CompileFailed as failure:
            errors = failure.findings
        history = runner.history
        texts = lowering.files | {
            "compile.sh": script(runner.commands) if runner.commands else "",
            "log.txt": runner.log,
        }
        return CompileResult(
            compilation=Compilation(
                kernel=lowering.kernel,
                succeeded=not errors,
                options=lowering.options,
                seconds=time.monotonic() - started,
            ),
            findings=errors + lowering.warnings + ([_dumps_dropped(history.dropped)] if history.dropped else []),
            passes=history.passes,
            dumps=history.dumps,
            artifacts={name: text.encode() for name, text in texts.items() if text},
            unrunnable=unrunnable,
        )


def _target(name: str) -> Target:
    if name not in TARGETS:
        raise refusal(f"There is no target {name!r}.{nearest(name, TARGETS)}")
    return TARGETS[name]


def _dumps_dropped(count: int) -> Finding:
    message = (
        f"The dumps reached the limit of {KEPT_BYTES // 1_000_000} MB, so the IR after {count} passes is not kept."
    )
    return Finding(kind="limit", severity="advice", message=message)
