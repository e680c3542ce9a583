"""Takes a request through the vendor's tools, from the level at which it is written to final HIVM."""

from compiler import diagnostics, source
from compiler.capture.runner import SOURCE, Runner
from compiler.errors import CompileFailed, refusal
from compiler.executable import Ordering
from compiler.ir.locations import annotate
from compiler.languages import lit, resuming, ttir
from compiler.languages.chosen_passes import INPUT, ChosenPasses
from compiler.languages.masks import Masks
from compiler.request import CompileRequest
from compiler.source import Level
from compiler.targets import is_register_based
from compiler.toolchains import launch_options, options
from compiler.toolchains.tools import ADAPTER, FINAL_MODULE, tool_for
from npubolt.models.capabilities import Target
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding, SourceLine

TTIR = "kernel.ttir.mlir"
LINALG = "kernel.linalg.mlir"
FINAL = "kernel.hivm.mlir"


class Lowering:
    """Each step raises CompileFailed, and leaves here what was reached until then."""

    def __init__(self, request: CompileRequest, runner: Runner) -> None:
        self.kernel = request.kernel or request.file or "kernel"
        self.options: dict[str, OptionValue] = {}
        self.warnings: list[Finding] = []
        self.files: dict[str, str] = {}
        self.masks = Masks("")
        self.ordered_by_compiler: list[Ordering] = []
        self._request = request
        self._runner = runner
        self._history = runner.history
        self._definition: SourceLine | None = None

    def run_passes(self, passes: list[str], target: Target) -> None:
        if source.is_ttir(text := self._write_source()):
            message = "`passes` runs bishengir-opt, which cannot read TTIR. Start from the kernel's linalg or later IR."
            raise refusal(message, self._request.file)
        self._check_dialects(target)
        chosen = ChosenPasses(self._runner, tool_for("bishengir-opt", target), self.files)
        try:
            chosen.run(passes, text, self._request.file)
        finally:
            self.kernel = chosen.kernel or self.kernel

    def to_final_hivm(self, target: Target) -> None:
        """Leaves it in the file FINAL."""
        options.check(self._request.options, target)
        launch_options.check(self._request.launch_options)
        self.warnings += launch_options.warnings(self._request.launch_options)
        if self._request.file:
            self.warnings += lit.advice(self._request.ir.removeprefix("\ufeff"), self._request.file)
        if source.is_ttir(self._write_source()):
            self._to_linalg()
            level = Level.TRITON_LINALG
        else:
            level = self._parse(target)
            function = self._find_kernel()
            if level is Level.FINAL:
                self._save(FINAL, self._history.module)
                return
            marked = source.with_entry(self._history.module, function)
            if level is not Level.TRITON_LINALG and marked != self._history.module:
                self._history.record("add-entry-attributes", marked)
            if landmarks := self._landmarks(level, target):
                self._resume(landmarks)
                return
        self._compile(level, target)

    def _write_source(self) -> str:
        text = self._request.ir.removeprefix("\ufeff")
        if self._request.file:
            text = source.without_locations(text)
        self._runner.write(SOURCE, text)
        return text

    def _check_dialects(self, target: Target) -> None:
        if is_register_based(target) and source.is_torch(self._request.ir):
            message = f"The compiler for {target.name} does not read the torch dialect. Submit linalg instead."
            raise refusal(message, self._request.file)

    def _parse(self, target: Target) -> Level:
        """Has the tool check and reprint the text, after which its locations name the user's lines."""
        self._check_dialects(target)
        self._runner.run(tool_for("bishengir-opt", target), [SOURCE, "--mlir-print-debuginfo", "-o", INPUT])
        module = self._runner.read(INPUT)
        level = source.level(module)
        self._history.stage = level.stage
        self._history.record("input", module)
        return level

    def _find_kernel(self) -> source.Function:
        function = source.kernel(self._history.module, self._request.kernel, self._request.file)
        self.kernel = function.name.removesuffix("_mix_aic")
        self._definition = self._history.origin(function.header.start())
        return function

    def _to_linalg(self) -> None:
        self._runner.trace_function("Triton", lambda: ttir.optimise(SOURCE))
        self._find_kernel()
        self._save(TTIR, self._history.module)
        self._history.stage = "linalg"
        passes = launch_options.adapter_passes(self._request.launch_options)
        self.masks = Masks(self._history.module)
        self._history.on_change = self.masks.follow
        self._runner.trace(ADAPTER, [TTIR, *passes, "-o", LINALG, "--mlir-print-debuginfo"])
        self._history.on_change = None
        self.files[LINALG] = self._runner.read(LINALG)
        self._runner.commands.append(f"sed 's/{source.MIX_MODE}//' {LINALG} >{INPUT}")

    def _compile(self, level: Level, target: Target) -> None:
        module = self._history.module
        if level is Level.TRITON_LINALG:
            module = source.without_mix_mode(module)
            self._history.record("remove-mix-mode", module)
        self._save(INPUT, module)
        self.ordered_by_compiler = source.left_to_compiler(module, level)
        self.options = self._implied_options(level, target) | self._request.options
        tool = tool_for("bishengir-compile", target)
        self._require_options(tool)
        if level is not Level.TORCH and self.options.get("enable-hfusion-compile"):
            self._history.stage = "hfusion"
        flags = [f"--{name}={options.spelled(value)}" for name, value in self.options.items()]
        flags = [f"--target={target.name}", *flags, "--enable-debug-info=true"]
        try:
            messages = self._runner.trace(tool, [INPUT, *flags, "-o", "kernel"])
        except CompileFailed as failure:
            retiling_is_off = level in (Level.GRAPH, Level.TORCH) and not self.options.get("enable-tuning-mode")
            for finding in failure.findings:
                if finding.kind == "memory-overflow" and retiling_is_off:
                    finding.message += " With enable-tuning-mode=true, the compiler tries smaller tiles itself."
                if finding.file == INPUT != self._request.file:  # a line of our copy, which is no file of the job
                    finding.file = finding.line = None
            raise
        if self._history.attempt:
            self.warnings.append(diagnostics.fallback(messages, self._definition))
        self._keep_final()

    def _landmarks(self, level: Level, target: Target) -> list[resuming.Landmark]:
        """How far a dump has come. Refuses one from which there is no way on."""
        module, file = self._history.module, self._request.file
        if is_register_based(target):
            resuming.check_unplanned(module, target, file)
        elif level is Level.GRAPH:
            resuming.check_graph(module, file)
        elif level is Level.HIVM:
            return resuming.landmarks(module, file)
        return []

    def _resume(self, landmarks: list[resuming.Landmark]) -> None:
        self._save(INPUT, self._history.module)
        self.options = dict(self._request.options)
        if source.is_tritons(self._history.module):
            self.options = {"enable-triton-kernel-compile": True} | self.options
        self._require_options("bishengir-compile")
        resuming.resume(self._runner, INPUT, landmarks, self.options)
        if self._history.attempt:
            self.warnings.append(diagnostics.fallback("", self._definition))
        self._keep_final()

    def _keep_final(self) -> None:
        self._save(FINAL, self._runner.read(FINAL_MODULE))
        self._history.result("final-hivm", "final", annotate(self.files[FINAL]))

    def _require_options(self, tool: str) -> None:
        toolchain = self._runner.tools.toolchain
        if lacking := [name for name in self.options if name in toolchain.lacks.get(tool, ())]:
            message = f"The toolchain {toolchain.name} has no option {' or '.join(lacking)} for this target."
            raise CompileFailed(
                Finding(kind="unsupported", message=f"{message} Remove it, or choose another toolchain.")
            )

    def _implied_options(self, level: Level, target: Target) -> dict[str, OptionValue]:
        if level is Level.TRITON_LINALG:
            return launch_options.compiler_options(self._request.launch_options, target)
        if level is Level.HIVM:
            return {}
        cores = target.cube_cores if source.uses_cube(self._history.module) else target.vector_cores
        torch: dict[str, OptionValue] = {"enable-torch-compile": True} if level is Level.TORCH else {}
        return torch | {"enable-hfusion-compile": True, "block-dim": cores}

    def _save(self, name: str, module: str) -> None:
        self.files[name] = module
        self._runner.write(name, module)
