"""triton-ascend 3.2.0. libtriton runs Triton's own passes, and triton-adapter-opt takes them on to linalg."""

from triton._C.libtriton import ir, passes

from compiler import source
from compiler.capture.runner import SOURCE, Runner, print_to_transcript
from compiler.capture.transcript import heading
from compiler.languages.chosen_passes import INPUT
from compiler.languages.handover import LINALG, TTIR, Handover, LaunchOptions
from compiler.toolchains import launch_options
from compiler.toolchains.tools import ADAPTER
from npubolt.models.capabilities import Target
from npubolt.models.result import Finding

# In the order of triton-ascend's `make_ttir`, by their names in triton-opt.
PASSES = {
    "inline": passes.common.add_inliner,
    "triton-combine": passes.ttir.add_combine,
    "canonicalize": passes.common.add_canonicalizer,
    "triton-reorder-broadcast": passes.ttir.add_reorder_broadcast,
    "cse": passes.common.add_cse,
    "loop-invariant-code-motion": passes.common.add_licm,
    "symbol-dce": passes.common.add_symbol_dce,
    "triton-loop-unroll": passes.ttir.add_loop_unroll,
}


def check(launch: LaunchOptions) -> list[Finding]:
    launch_options.check(launch)
    return launch_options.warnings(launch)


def for_linalg(launch: LaunchOptions, target: Target) -> Handover:
    return Handover(options=launch_options.compiler_options(launch, target))


def to_linalg(runner: Runner, launch: LaunchOptions, target: Target) -> Handover:
    runner.trace_function("Triton", lambda: _optimise(SOURCE))
    runner.write(TTIR, runner.history.module)
    runner.history.stage = "linalg"
    runner.trace(ADAPTER, [TTIR, *launch_options.adapter_passes(launch), "-o", LINALG, "--mlir-print-debuginfo"])
    runner.commands.append(f"sed 's/{source.MIX_MODE}//' {LINALG} >{INPUT}")
    runner.history.record("remove-mix-mode", source.without_mix_mode(runner.history.module))
    return for_linalg(launch, target)


def _optimise(file: str) -> None:
    """Prints the module on standard error as read and after each pass, the way the other tools do."""
    context = ir.context()
    context.disable_multithreading()
    ir.load_dialects(context)
    module = ir.parse_mlir_module(file, context)
    print_to_transcript(f"{heading('After', 'input')}{module}\n")
    for name, add in PASSES.items():
        print_to_transcript(heading("Before", name))
        manager = ir.pass_manager(context)
        add(manager)
        manager.run(module)
        print_to_transcript(f"{heading('After', name)}{module}\n")
