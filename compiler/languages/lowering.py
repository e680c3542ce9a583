"""Takes a request through the vendor's tools, from the level at which it is written to final HIVM."""

from contextlib import suppress

from compiler import diagnostics, source
from compiler.capture.runner import SOURCE, Runner
from compiler.errors import CompileFailed, refusal
from compiler.executable import Ordering
from compiler.ir.locations import annotate
from compiler.languages import lit, resuming
from compiler.languages.chosen_passes import INPUT, ChosenPasses
from compiler.languages.handover import LINALG, TTIR, Handover, TritonAdapter, adapter_of
from compiler.languages.masks import Masks
from compiler.request import CompileRequest
from compiler.source import Level
from compiler.targets import is_register_based
from compiler.toolchains import options
from compiler.toolchains.tools import FINAL_MODULE, LLVM_FILES
from npubolt.models.capabilities import Target
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding, SourceLine

FINAL = "kernel.hivm.mlir"
_TO_LLVM = ("convert-arith-to-hivm-llvm", "convert-hivm-to-llvm")
"""Where a compiler goes on from final HIVM, it does so with one of these passes."""


class Lowering:
    """Each step raises CompileFailed, and leaves here what was reached until then."""

    def __init__(self, request: CompileRequest, runner: Runner) -> None:
        self.kernel = request.kernel or request.file or "kernel"
        self.options: dict[str, OptionValue] = {}
        self.warnings: list[Finding] = []
        self.files: dict[str, str] = {}
        self.llvm_files: dict[str, str] = {}
        """Where the toolchain lowers final HIVM itself."""
        self.handover = Handover(options={})
        self.masks = Masks()
        self.ordered_by_compiler: list[Ordering] = []
        self._request = request
        self._runner = runner
        self._history = runner.history
        self._toolchain = runner.tools.toolchain
        self._ttir: str | None = None
        self._definition: SourceLine | None = None

    def run_passes(self, passes: list[str], target: Target) -> None:
        if source.is_ttir(text := self._write_source()):
            message = "`passes` runs bishengir-opt, which cannot read TTIR. Start from the kernel's linalg or later IR."
            raise refusal(message, self._request.file)
        self._check_dialects(target)
        chosen = ChosenPasses(self._runner, self._toolchain.tool_for("bishengir-opt", target), self.files)
        try:
            chosen.run(passes, text, self._request.file)
        finally:
            self.kernel = chosen.kernel or self.kernel

    def to_final_hivm(self, target: Target) -> None:
        """Leaves it in the file FINAL."""
        options.check(self._request.options, target)
        if self._request.launch_options:
            self.warnings += self._adapter.check(self._request.launch_options)
        if self._request.file:
            self.warnings += lit.advice(self._request.ir.removeprefix("\ufeff"), self._request.file)
        if source.is_ttir(self._write_source()):
            self._to_linalg(target)
            level = Level.TRITON_LINALG
        else:
            level = self._parse(target)
            function = self._find_kernel()
            if level is Level.FINAL:
                self._save(FINAL, self._history.module)
                self._lower_apart(target)
                return
            marked = source.with_entry(self._history.module, function)
            if level is not Level.TRITON_LINALG and marked != self._history.module:
                self._history.record("add-entry-attributes", marked)
            if landmarks := self._landmarks(level, target):
                self._resume(landmarks)
                self._lower_apart(target)
                return
            self._derive_options(level, target)
        self._compile(level, target)

    @property
    def _adapter(self) -> TritonAdapter:
        return adapter_of(self._toolchain.front_end)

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
        self._runner.run(
            self._toolchain.tool_for("bishengir-opt", target), [SOURCE, "--mlir-print-debuginfo", "-o", INPUT]
        )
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

    def _to_linalg(self, target: Target) -> None:
        self._history.on_change = self._follow_triton
        try:
            self.handover = self._adapter.to_linalg(self._runner, self._request.launch_options, target)
        finally:
            self._history.on_change = None
            if self._history.passes:
                self._find_kernel()
            for name in (TTIR, LINALG):
                with suppress(FileNotFoundError):
                    self.files[name] = self._runner.read(name)

    def _follow_triton(self, name: str, module: str) -> None:
        if self._history.stage != "triton":
            if self._ttir:
                self.masks.begin(self._ttir)
                self._ttir = None
            self.masks.follow(name, module)
            return
        self._ttir = module

    def _derive_options(self, level: Level, target: Target) -> None:
        if level is Level.TRITON_LINALG:
            self._history.record("remove-mix-mode", source.without_mix_mode(self._history.module))
            self.handover = self._adapter.for_linalg(self._request.launch_options, target)
        elif level is not Level.HIVM:
            cores = target.cube_cores if source.uses_cube(self._history.module) else target.vector_cores
            torch: dict[str, OptionValue] = {"enable-torch-compile": True} if level is Level.TORCH else {}
            self.handover = Handover(options=torch | {"enable-hfusion-compile": True, "block-dim": cores})

    def _compile(self, level: Level, target: Target) -> None:
        module = self._history.module
        self._save(INPUT, module)
        self.ordered_by_compiler = source.left_to_compiler(module, level)
        self.options = self.handover.options | self._request.options
        tool = self._toolchain.tool_for("bishengir-compile", target)
        self._require_options(tool)
        if level is not Level.TORCH and self.options.get("enable-hfusion-compile"):
            self._history.stage = "hfusion"
        flags = [f"--{name}={options.spelled(value)}" for name, value in self.options.items()]
        try:
            messages = self._runner.trace(tool, [INPUT, *self._with_common(flags, target)])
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
        self._history.insert_final(_TO_LLVM, annotate(self.files[FINAL]))
        self._keep_llvm()

    def _lower_apart(self, target: Target) -> None:
        """For final HIVM that did not come from a run of the compiler."""
        if self._toolchain.lowers and not is_register_based(target):
            self._runner.write(FINAL, self._runner.tools.with_real_paths(self.files[FINAL]))
            self._history.stage = "llvm"
            self._runner.trace(
                "bishengir-compile", [FINAL, *self._with_common(["--enable-hivm-compile=false"], target)]
            )
            self._keep_llvm()

    def _keep_llvm(self) -> None:
        for path in sorted((self._runner.folder / LLVM_FILES).glob("*.ll")):
            self.llvm_files[path.name] = self._runner.read(f"{LLVM_FILES}/{path.name}")

    def _with_common(self, flags: list[str], target: Target) -> list[str]:
        given = self.handover.flags
        chip = [] if any(flag.startswith("--target=") for flag in given) else [f"--target={target.name}"]
        temporaries = ["--save-temps=."] if self._toolchain.lowers else []
        return [*chip, *given, *flags, "--enable-debug-info=true", *temporaries, "-o", "kernel"]

    def _require_options(self, tool: str) -> None:
        if lacking := [name for name in self.options if name in self._toolchain.lacks.get(tool, ())]:
            message = f"The toolchain {self._toolchain.name} has no option {' or '.join(lacking)} for this target."
            raise CompileFailed(
                Finding(kind="unsupported", message=f"{message} Remove it, or choose another toolchain.")
            )

    def _save(self, name: str, module: str) -> None:
        self.files[name] = module
        self._runner.write(name, module)
