"""LLVM for the machine that runs the simulator."""

from functools import cache

import llvmlite.binding as llvm

# The host's own LLVM runtime is not linked, and bfloat16 has no instruction to narrow with.
_RUNTIME = """
define weak bfloat @__truncsfbf2(float %value) {
  %bits = bitcast float %value to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %bias = add i32 %odd, 32767
  %biased = add i32 %bits, %bias
  %rounded = lshr i32 %biased, 16
  %quiet = or i32 %high, 64
  %nan = fcmp uno float %value, %value
  %chosen = select i1 %nan, i32 %quiet, i32 %rounded
  %short = trunc i32 %chosen to i16
  %result = bitcast i16 %short to bfloat
  ret bfloat %result
}

; Rounding to odd first keeps the second rounding, to 16 bits, exact.
define internal float @npubolt.round_to_odd(double %value) {
  %nearest = fptrunc double %value to float
  %back = fpext float %nearest to double
  %back.size = call double @llvm.fabs.f64(double %back)
  %value.size = call double @llvm.fabs.f64(double %value)
  %away = fcmp ogt double %back.size, %value.size
  %inexact = fcmp one double %back, %value
  %step = zext i1 %away to i32
  %sticky = zext i1 %inexact to i32
  %bits = bitcast float %nearest to i32
  %truncated = sub i32 %bits, %step
  %odd = or i32 %truncated, %sticky
  %result = bitcast i32 %odd to float
  ret float %result
}

define weak half @__truncdfhf2(double %value) {
  %odd = call float @npubolt.round_to_odd(double %value)
  %result = fptrunc float %odd to half
  ret half %result
}

define weak bfloat @__truncdfbf2(double %value) {
  %odd = call float @npubolt.round_to_odd(double %value)
  %result = call bfloat @__truncsfbf2(float %odd)
  ret bfloat %result
}
"""


@cache
def _machine(level: int = 0) -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # Compiled code is scalar, so the only extension worth having is the conversion of halves.
    features = "+f16c" if llvm.get_host_cpu_features().get("f16c") else ""
    return llvm.Target.from_default_triple().create_target_machine(
        features=features, opt=level, reloc="pic", codemodel="small"
    )


def run_passes(passes: llvm.ModulePassManager, module: llvm.ModuleRef) -> None:
    passes.run(module, llvm.create_pass_builder(_machine(), llvm.create_pipeline_tuning_options(speed_level=1)))


def complete(definitions: str) -> str:
    """A whole module for this machine."""
    machine = _machine()
    return (
        f'target datalayout = "{machine.target_data}"\ntarget triple = "{machine.triple}"\n\n{definitions}\n{_RUNTIME}'
    )


def compile_object(text: str, *, optimise: bool = False) -> bytes:
    """Optimising takes four times as long."""
    module = llvm.parse_assembly(text)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_simplify_cfg_pass()
    passes.add_instruction_combine_pass()
    run_passes(passes, module)
    return bytes(_machine(int(optimise)).emit_object(module))
