"""From IR to an executable, with everything that a user may want to see on the way."""

import time
from pathlib import Path

from compiler import diagnostics
from compiler.backend.build import Backend, Built
from compiler.backend.errors import Unsupported
from compiler.errors import CompileFailed, nearest, refusal
from compiler.history import KEPT_BYTES
from compiler.lowering import FINAL, Lowering
from compiler.memory import overflow, plan
from compiler.request import CompileRequest, CompileResult
from compiler.runner import Runner
from compiler.targets import TARGETS
from compiler.tools import Tools, script
from npubolt.memory import MEMORY_ARTIFACT, MemoryPlan
from npubolt.result import Compilation, Finding, PassDump
from npubolt.toolchain import Limits, Target

_FLAT = "kernel.flat.mlir"
# These leave our back end no subviews, affine maps or structured control flow to lower.
_FLATTEN = ["--expand-strided-metadata", "--lower-affine", "--convert-scf-to-cf"]
_FOR_OUR_PARSER = ["--mlir-print-op-generic", "--mlir-print-debuginfo", "--mlir-disable-threading"]


class Compiler:
    """Make one before confinement; then `compile` in any number of forked, confined children."""

    def __init__(self, cache: Path, seconds: float = Limits().compile_seconds) -> None:
        """`seconds` is how long the vendor's tools may take over one compilation."""
        self._tools = Tools(cache)
        self._backend = Backend(cache)
        self._seconds = seconds

    def compile(self, request: CompileRequest, folder: Path) -> CompileResult:
        """Writes only in `folder`. Whatever is wrong with the request comes back as findings."""
        started = time.monotonic()
        runner = Runner(self._tools, folder, request.file or "kernel.mlir", self._seconds, brief=request.trial)
        lowering = Lowering(request, runner)
        errors = []
        built = unrunnable = None
        try:
            target = _target(request.target)
            if request.passes is None:
                lowering.to_final_hivm(target)
                if not request.trial:
                    flat_ir = _flatten(runner, target)
                    loops = bool((request.options | lowering.options).get("enable-auto-blockify-loop"))
                    built = self._build(flat_ir, target, request.kernel, loops)
                    lowering.masks.mark(built.executable.sites, flat_ir)
            else:
                lowering.run_passes(request.passes, target)
        except CompileFailed as failure:
            errors = failure.findings
        except Unsupported as unsupported:
            unrunnable = diagnostics.with_advice(unsupported.finding)

        history = runner.history
        memory = plan.read(runner, target) if history.passes else None
        for finding in errors:
            if memory and finding.kind == "memory-overflow":
                overflow.explain(finding, memory)
        for core, text in built.llvm_ir.items() if built else ():
            dump = PassDump.model_construct(ir=text, sources=[], lines=[[]] * (text.count("\n") + 1))
            history.result(f"link-{core}-library", "llvm", dump)
        compilation = Compilation(
            kernel=lowering.kernel,
            succeeded=not errors,
            options=lowering.options,
            seconds=time.monotonic() - started,
            memory=plan.totals(memory) if memory else {},
        )
        findings = errors + lowering.warnings + ([_dumps_dropped(history.dropped)] if history.dropped else [])
        if request.trial:
            return CompileResult(compilation=compilation, findings=findings, passes=[], dumps={}, artifacts={})
        return CompileResult(
            compilation=compilation,
            findings=findings,
            passes=history.passes,
            dumps=history.dumps,
            artifacts=_artifacts(lowering, runner, built, memory),
            executable=built.executable if built else None,
            unrunnable=unrunnable,
        )

    def _build(self, flat_ir: str, target: Target, kernel: str | None, loops_over_programs: bool) -> Built:
        try:
            return self._backend.build(flat_ir, target, kernel, loops_over_programs=loops_over_programs)
        except (Unsupported, MemoryError):
            raise
        except Exception as error:  # final HIVM can be anything that a user wrote, and its passes are worth keeping
            raise Unsupported(f"npubolt's back end failed on its final HIVM with {error!r:.500}") from error


def _target(name: str) -> Target:
    if name not in TARGETS:
        raise refusal(f"There is no target {name!r}.{nearest(name, TARGETS)}")
    return TARGETS[name]


def _flatten(runner: Runner, target: Target) -> str:
    """Final HIVM as the back end takes it."""
    if not target.runnable:
        raise Unsupported(f"it models A2 and A3 chips, not {target.name}. Set compile_only to see just the IR")
    try:
        runner.run("bishengir-opt", [FINAL, *_FLATTEN, *_FOR_OUR_PARSER, "-o", _FLAT])
    except CompileFailed as failure:
        cause = failure.findings[0]
        if cause.kind == "limit":
            raise
        raise Unsupported(f"its final HIVM could not be prepared ({cause.message})") from failure
    return runner.read(_FLAT)


def _artifacts(lowering: Lowering, runner: Runner, built: Built | None, memory: MemoryPlan | None) -> dict[str, bytes]:
    texts = lowering.files | {"compile.sh": script(runner.commands) if runner.commands else "", "log.txt": runner.log}
    artifacts = {name: text.encode(errors="replace") for name, text in texts.items() if text}
    if memory:
        artifacts[MEMORY_ARTIFACT] = memory.model_dump_json().encode()
    if built:
        artifacts |= {f"kernel.{core}.ll": text.encode() for core, text in built.llvm_ir.items()}
        artifacts |= {f"simulator.{core}.o": each.code for core, each in built.executable.objects.items()}
    return artifacts


def _dumps_dropped(count: int) -> Finding:
    message = f"The dumps reached the limit of {KEPT_BYTES // 1_000_000} MB, so {count} of them were not kept."
    return Finding(kind="limit", severity="advice", message=message)
