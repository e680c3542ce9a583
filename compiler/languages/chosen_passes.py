"""Runs a job's own `passes` with bishengir-opt, on each part of its file alone."""

import shlex
from itertools import pairwise

from compiler import source
from compiler.capture.history import History
from compiler.capture.runner import SOURCE, Runner
from compiler.errors import CompileFailed, refusal
from compiler.ir.locations import annotate
from compiler.languages import lit, pass_list
from npubolt.models.result import Finding, PassDump, SourceLine

INPUT = "kernel.input.mlir"
OUTPUT = "kernel.output.mlir"
_FLAGS = ["--allow-unregistered-dialect", "--mlir-print-debuginfo"]
_MOST_FINDINGS = 50


class ChosenPasses:
    """Every dump shows the whole file: the earlier parts as they ended, and the later ones as they were read."""

    def __init__(self, runner: Runner, tool: str, files: dict[str, str]) -> None:
        """Leaves the input and the output in `files`."""
        self.kernel: str | None = None
        self._runner, self._tool, self._files = runner, tool, files
        self._history = runner.history
        self._errors: list[Finding] = []
        self._shown: list[PassDump] = []

    def run(self, passes: list[str], text: str, file: str | None) -> None:
        named = lit.named_run(passes, text, file)
        passes = named.passes if named else passes
        runs = []
        if passes or not named:
            runs = pass_list.runs(passes, pass_list.catalogue(self._runner.ask(self._tool, ["--help"])))
        modules = [module for part in lit.parts(text) if (module := self._parse(part))]
        outputs = []
        if modules:
            self._files[INPUT] = _joined(modules)
            self.kernel = next((function.name for function in source.defined_functions(modules[0])), None)
            self._shown = [annotate(module) for module in modules]
            self._history.stage = source.level(modules[0]).stage
            self._history.add("input", _as_one(self._shown))
            self._runner.commands += [shlex.join([self._tool, *step, "--split-input-file"]) for step in _steps(runs)]
            outputs = [self._transform(place, module, runs) for place, module in enumerate(modules)]
        if self._errors:
            raise CompileFailed(*self._errors[:_MOST_FINDINGS])
        if runs and len(self._history.passes) == 1:
            raise refusal("No pass ran: the module has no operation of the kind that `passes` applies to.", file)
        self._files[OUTPUT] = _joined(outputs)

    def _parse(self, part: str) -> str | None:
        """As the tool reprints it, after which its locations name the user's lines."""
        self._runner.write(SOURCE, part)
        try:
            self._runner.run(self._tool, [SOURCE, *_FLAGS, "-o", INPUT])
        except CompileFailed as failure:
            self._note(failure)
            return None
        return self._runner.read(INPUT)

    def _transform(self, place: int, module: str, runs: list[list[str]]) -> str:
        own = History()
        own.stage = source.level(module).stage
        own.record("input", module)
        self._runner.write(INPUT, module)
        try:
            for step in _steps(runs):
                self._runner.trace_apart(self._tool, step, own)
            return self._runner.read(OUTPUT) if runs else module
        except CompileFailed as failure:
            self._note(failure)
            return ""
        finally:
            for entry in own.passes[1:]:
                self._history.stage = entry.stage
                self._shown[place] = own.dumps.get(entry.index, self._shown[place])
                dump = _as_one(self._shown) if entry.changed else None
                self._history.add(entry.name, dump, failed=entry.failed)

    def _note(self, failure: CompileFailed) -> None:
        """A fault in one part leaves the others to run, but a limit is the whole compilation's."""
        self._errors += failure.findings
        if any(finding.kind in ("limit", "unsupported") for finding in failure.findings):
            raise CompileFailed(*self._errors[-_MOST_FINDINGS:])


def _steps(runs: list[list[str]]) -> list[list[str]]:
    """The arguments of each run, which reads what the one before it wrote."""
    files = [INPUT, *(f"kernel.step{number}.mlir" for number in range(1, len(runs))), OUTPUT]
    return [[before, *run, *_FLAGS, "-o", after] for run, (before, after) in zip(runs, pairwise(files), strict=False)]


def _joined(modules: list[str]) -> str:
    return f"{lit.SEPARATOR}\n".join(modules)


def _as_one(dumps: list[PassDump]) -> PassDump:
    sources: list[SourceLine] = []
    lines: list[list[int]] = []
    for dump in dumps:
        lines += [*([len(sources) + index for index in stack] for stack in dump.lines), []]
        sources += dump.sources
    text = f"\n{lit.SEPARATOR}\n".join(dump.ir for dump in dumps)
    return PassDump.model_construct(ir=text, sources=sources, lines=lines[:-1])
