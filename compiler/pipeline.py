"""From IR to an executable, with everything that a user may want to see on the way."""

import time
from pathlib import Path

from compiler import diagnostics
from compiler.capture.history import KEPT_BYTES
from compiler.capture.runner import Runner
from compiler.device import binary as device_binary
from compiler.device.build import Backend, Built
from compiler.device.errors import Unsupported
from compiler.errors import CompileFailed, refusal
from compiler.ir import parser
from compiler.languages import lit
from compiler.languages.lowering import FINAL, Lowering
from compiler.memory import overflow, plan
from compiler.request import CompileRequest, CompileResult
from compiler.targets import TARGETS
from compiler.toolchains.toolchain import Toolchain
from compiler.toolchains.tools import Tools
from npubolt.memory import MEMORY_ARTIFACT, MemoryPlan
from npubolt.models.capabilities import Limits, Target
from npubolt.models.result import Compilation, Finding, PassDump
from npubolt.wording import nearest

_FLAT = "kernel.flat.mlir"
# These leave our back end no subviews, affine maps or structured control flow to lower.
_FLATTEN = ["--expand-strided-metadata", "--lower-affine", "--convert-scf-to-cf"]


class Compiler:
    """Make one before confinement; then `compile` in any number of forked, confined children."""

    def __init__(self, cache: Path, toolchain: Toolchain, seconds: float = Limits().compile_seconds) -> None:
        """`seconds` is how long the vendor's tools may take over one compilation."""
        self.tools = Tools(cache, toolchain)
        self._backend = Backend(cache, toolchain) if toolchain.simulates else None
        self._seconds = seconds

    def compile(self, request: CompileRequest, folder: Path) -> CompileResult:
        """Writes only in `folder`. Whatever is wrong with the request comes back as findings."""
        started = time.monotonic()
        runner = Runner(self.tools, folder, request.file or "kernel.mlir", self._seconds, brief=request.trial)
        lowering = Lowering(request, runner)
        errors = []
        built = unrunnable = finish = None
        try:
            target = _target(request.target)
            if request.passes is None:
                lowering.to_final_hivm(target)
                if not request.trial:
                    finish = device_binary.finish(runner, FINAL, lowering.files[FINAL], target)
                    lowering.warnings += [finish.warning] if finish.warning else []
                    built = self._build(request, lowering, runner, target, finish.code)
            else:
                lowering.run_passes(request.passes, target)
        except CompileFailed as failure:
            errors = failure.findings
        except Unsupported as unsupported:
            unrunnable = diagnostics.with_advice(unsupported.finding)

        history = runner.history
        has_parts = request.passes is not None and len(lit.parts(request.ir)) > 1  # which share no memory
        memory = plan.read(runner, target) if history.passes and not has_parts else None
        for finding in errors:
            if memory and finding.kind == "memory-overflow":
                overflow.explain(finding, memory)
        for core, dump in built.device_ir.items() if built else ():
            history.result(f"{core}-llvm-ir", "llvm", dump)
        for core, text in built.host_ir.items() if built else ():
            dump = PassDump.model_construct(ir=text, sources=[], lines=[[]] * (text.count("\n") + 1))
            history.result(f"link-{core}-library", "llvm", dump)
        compilation = Compilation(
            kernel=lowering.kernel,
            succeeded=not errors,
            options=lowering.options,
            seconds=time.monotonic() - started,
            memory=plan.totals(memory) if memory else {},
            toolchain=self.tools.toolchain.name,
            binary="npu" if finish and finish.code else "simulator" if built else None,
            binary_note=finish.note if finish else None,
        )
        findings = errors + lowering.warnings + ([_dumps_dropped(history.dropped)] if history.dropped else [])
        if request.trial:
            return CompileResult(compilation=compilation, findings=findings, passes=[], dumps={}, artifacts={})
        return CompileResult(
            compilation=compilation,
            findings=findings,
            passes=history.passes,
            dumps=history.dumps,
            artifacts=_artifacts(lowering, runner, built, memory) | _device_artifacts(finish),
            executable=built.executable if built else None,
            triton_metadata=lowering.handover.metadata,
            unrunnable=unrunnable,
        )

    def _build(
        self, request: CompileRequest, lowering: Lowering, runner: Runner, target: Target, device_code: bytes | None
    ) -> Built:
        if not self._backend:
            raise Unsupported(f"the toolchain {self.tools.toolchain.name} has no operator library that it can read")
        flat_ir, options = _flatten(runner, target), request.options | lowering.options
        mapping = lowering.handover.mapping.model_copy(update={"loops": bool(options.get("enable-auto-blockify-loop"))})
        try:
            built = self._backend.build(
                flat_ir, lowering.llvm_files, target, request.kernel, mapping, lowering.masks.culprit
            )
        except (Unsupported, MemoryError):
            raise
        except Exception as error:  # final HIVM can be anything that a user wrote, and its passes are worth keeping
            raise Unsupported(f"npubolt's back end failed on its final HIVM with {error!r:.500}") from error
        executable = built.executable
        executable.ordered_by_compiler = lowering.ordered_by_compiler
        executable.launcher = lowering.handover.launcher
        if device_code:
            executable.device = device_binary.device_code(device_code, executable, lowering.files[FINAL], options)
        return built


def _target(name: str) -> Target:
    if name not in TARGETS:
        raise refusal(f"There is no target {name!r}.{nearest(name, TARGETS)}")
    return TARGETS[name]


def _flatten(runner: Runner, target: Target) -> str:
    """Final HIVM as the back end takes it."""
    if not target.runnable:
        advice = "Leave `executor` out to run it on the reference interpreter"
        raise Unsupported(f"it models A2 and A3 chips, not {target.name}. {advice}")
    try:
        runner.run("bishengir-opt", [FINAL, *_FLATTEN, *parser.FLAGS, "-o", _FLAT])
    except CompileFailed as failure:
        cause = failure.findings[0]
        if cause.kind == "limit":
            raise
        raise Unsupported(f"its final HIVM could not be prepared ({cause.message})") from failure
    return runner.read(_FLAT)


def _artifacts(lowering: Lowering, runner: Runner, built: Built | None, memory: MemoryPlan | None) -> dict[str, bytes]:
    script = runner.tools.script(runner.commands) if runner.commands else ""
    texts = lowering.files | lowering.llvm_files | {"compile.sh": script, "log.txt": runner.log}
    artifacts = {name: text.encode(errors="replace") for name, text in texts.items() if text}
    if memory:
        artifacts[MEMORY_ARTIFACT] = memory.model_dump_json().encode()
    if built:
        artifacts |= {f"kernel.{core}.ll": text.encode() for core, text in built.host_ir.items()}
        artifacts |= {f"simulator.{core}.o": each.code for core, each in built.executable.objects.items()}
    return artifacts


def _device_artifacts(finish: device_binary.Finish | None) -> dict[str, bytes]:
    if not finish:
        return {}
    return {device_binary.ARTIFACT: finish.code} if finish.code else {device_binary.SCRIPT: finish.script.encode()}


def _dumps_dropped(count: int) -> Finding:
    message = f"The dumps reached the limit of {KEPT_BYTES // 1_000_000} MB, so {count} of them were not kept."
    return Finding(kind="limit", severity="advice", message=message)
