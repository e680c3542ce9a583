"""Triton's own passes, which libtriton runs."""

from triton._C.libtriton import ir, passes

from compiler.capture.transcript import heading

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


def optimise(file: str) -> None:
    """Prints the module on standard error as read and after each pass, the way the other tools do."""
    context = ir.context()
    context.disable_multithreading()
    ir.load_dialects(context)
    module = ir.parse_mlir_module(file, context)
    _print(f"{heading('After', 'input')}{module}\n")
    for name, add in PASSES.items():
        _print(heading("Before", name))
        manager = ir.pass_manager(context)
        add(manager)
        manager.run(module)
        _print(f"{heading('After', name)}{module}\n")


def _print(text: str) -> None:
    with open(2, "w", encoding="utf-8", closefd=False) as standard_error:
        standard_error.write(text)
