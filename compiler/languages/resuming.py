"""Takes a dump from the middle of the vendor's pipeline through the rest of it.

bishengir-compile can only start at its first pass, and many passes crash or emit wrong code on their own output. So a
dump is searched for the traces of those passes, and bishengir-opt runs the passes that follow the last of them.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from compiler import source
from compiler.capture.runner import Runner
from compiler.errors import CompileFailed, refusal
from compiler.ir import syntax
from compiler.languages import pass_list
from compiler.toolchains.options import OPTIONS, spelled
from compiler.toolchains.tools import FINAL_MODULE
from npubolt.models.capabilities import Target
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding

_TOOL = "bishengir-opt"
_RETRIES = ("enable-code-motion", "enable-auto-multi-buffer")
"""What bishengir-compile turns off, one after the other, when the buffers do not fit."""
_PIPELINES = ("convert-to-hivm-pipeline", "optimize-hivm-pipeline")
_EMPTY = "kernel.empty.mlir"
_STEP = re.compile(r"(?:func\.func\()?[\w-]+(?:\{[^{}]*\})?\)?")
# The pipeline sets these options in C++, and so prints the defaults in their place.
_BUFFERIZE = (
    "one-shot-bufferize{allow-return-allocs-from-loops=true allow-unknown-ops=true "
    "bufferize-function-boundaries=true function-boundary-type-conversion=identity-layout-map}"
)
_IS_DUMP = "hacc.hivmc_version"
"""The second pass of the pipeline adds this attribute."""
_PLACED = r"hivm\.hir\.pointer_cast\(.*address_space<(?!gm>)"
_UNPLACED = r"memref\.alloc\("
_SYNCHRONISED = r"hivm\.hir\.(?:set_flag\b|pipe_barrier\[<PIPE_ALL>\].*\n *return\b)"


class Landmark(NamedTuple):
    step: str
    """A pattern for a pass in the printed pipeline. If several match, the last counts."""
    traces: list[str]
    """Patterns for what it leaves in the IR. All must match."""

    def is_in(self, code: str) -> bool:
        return all(re.search(trace, code) for trace in self.traces)


_OF_MODULES = [
    Landmark("triton-global-kernel-args", [r"\bfunc_dyn_memref_args\b"]),
    Landmark("hivm-init-entry-kernel", [r"hivm\.hir\.set_mask_norm\b"]),
    Landmark("hivm-bind-workspace-arg", [r"alloc_workspace\(\) from\b"]),
    Landmark("cv-pipelining", [r"\bmultibuffer_unroll_factor\b"]),
    Landmark("mem-plan-mode=global", [r"alloc_workspace\(.* offset = \["]),
    Landmark("remove-core-type-attrs=false", [r"\bhivm\.tcore_type = ", r"alloc_workspace\(.* offset = \["]),
    Landmark("hivm-cross-core-gss|hivm-inject-block-sync", [r"hivm\.hir\.set_ffts_base_addr\b"]),
    Landmark("hivm-insert-infer-workspace-size-func", ["<infer_workspace_shape_function>"]),
    Landmark("hivm-insert-infer-task-type-func", ["<infer_task_type_function>"]),
    Landmark("hivm-split-mix-kernel", [r"\bhivm\.part_of_mix\b"]),
    Landmark("hivm-bind-sub-block", [r"\bhivm\.part_of_mix\b", r"\bget_sub_block_idx\b|\bhivm\.sub_block<"]),
    Landmark("one-shot-bufferize", [r"(?s)\A(?!.*\btensor<)", r"hivm\.hir\.set_mask_norm\b"]),
    Landmark("hivm-insert-init-and-finish-for-debug", [r"hivm\.hir\.init_debug\b"]),
]
# A run of passes over functions takes one function through all of them before it starts on the next.
_OF_FUNCTIONS = {
    "aligned strides": Landmark("hivm-enable-stride-align", [r"\bhivm\.storage_aligned\b"]),
    "addresses for its buffers": Landmark("mem-plan-mode=local", [_PLACED]),
    "flags between its pipes": Landmark("hivm-graph-sync-solver|hivm-inject-sync", [_PLACED, _SYNCHRONISED]),
}


def landmarks(module: str, file: str | None) -> list[Landmark]:
    """Those that a module of HIVM has passed. There are none if bishengir-compile can take it from its start."""
    code = syntax.blank_strings(module)
    if _IS_DUMP not in code:
        return []
    passed = [landmark for landmark in _OF_MODULES if landmark.is_in(code)]
    bodies = {
        function.name: code[function.header.start() :].partition("\n  }")[0]
        for function in source.defined_functions(module)
    }
    with_buffers = {name: body for name, body in bodies.items() if re.search(f"{_PLACED}|{_UNPLACED}", body)}
    for name, body in with_buffers.items():
        if re.search(_PLACED, body) and re.search(_UNPLACED, body):
            message = f"{name} has both hivm.hir.pointer_cast and memref.alloc, which the compiler cannot plan for."
            raise refusal(f"{message} Give addresses to all of its buffers, or to none.", file)
    for feature, landmark in _OF_FUNCTIONS.items():
        done = [name for name, body in with_buffers.items() if landmark.is_in(body)]
        if done and (behind := [name for name in with_buffers if name not in done]):
            raise refusal(_halfway(f"{done[0]} has {feature}, and {behind[0]} has none yet"), file)
        passed += [landmark] if done else []
    return passed


def check_graph(module: str, file: str | None) -> None:
    """HFusion's pipeline cannot be printed, so it cannot be entered between scheduling and its end."""
    code = syntax.blank_strings(module)
    if _IS_DUMP in code and "hacc.block_dim" in code:
        raise refusal(_halfway("the graph has been tiled, but is not yet HIVM"), file)


def check_unplanned(module: str, target: Target, file: str | None) -> None:
    """For the register-based chips, whose pipeline is another, and is not resumed."""
    code = syntax.blank_strings(module)
    if "#hacc.target_device_spec" in code and re.search(_PLACED, code):
        message = (
            f"For {target.name}, a dump cannot be compiled on once its buffers have addresses. "
            "Start from one before hivm-plan-memory or from final HIVM, or name the passes to run on this one."
        )
        raise CompileFailed(Finding(kind="unsupported", message=message, file=file))


def resume(runner: Runner, name: str, passed: list[Landmark], options: Mapping[str, OptionValue]) -> None:
    """From the file `name` to FINAL_MODULE, with the retries that bishengir-compile would make."""
    pipeline = _remaining(runner, passed, options)
    try:
        runner.trace(_TOOL, [name, f"--pass-pipeline={pipeline}", "--mlir-print-debuginfo", "-o", FINAL_MODULE])
    except CompileFailed as failure:
        spare = next((option for option in _RETRIES if options.get(option, OPTIONS[option].default)), None)
        if not spare or all(finding.kind != "memory-overflow" for finding in failure.findings):
            raise
        runner.commands.pop()
        resume(runner, name, passed, {**options, spare: False})


def _remaining(runner: Runner, passed: list[Landmark], options: Mapping[str, OptionValue]) -> str:
    """The vendor's pipeline under `options`, from after the last landmark."""
    known = pass_list.catalogue(runner.ask(_TOOL, ["--help"]))
    flags = [
        f"--{pipeline}=" + " ".join(f"{name}={spelled(options[name])}" for name in options if name in known[pipeline])
        for pipeline in _PIPELINES
    ]
    runner.write(_EMPTY, "")
    printed = runner.ask(_TOOL, [_EMPTY, *flags, "--dump-pass-pipeline"])
    steps = _STEP.findall(printed.partition("builtin.module(")[2].partition("\n")[0].removesuffix(")"))
    last = max((n for n, step in enumerate(steps) for each in passed if re.search(each.step, step)), default=-1)
    rest = (_BUFFERIZE if step.startswith("one-shot-bufferize") else step for step in steps[last + 1 :])
    return f"builtin.module({','.join(rest)})"


def _halfway(state: str) -> str:
    return (
        f"The compiler cannot go on from this dump, which is halfway through a step: {state}. "
        "Start from an earlier or a later dump, or name the passes to run on this one."
    )
