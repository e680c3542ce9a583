"""The flags that triton-ascend's back end derives from the options of a launch."""

from collections.abc import Mapping

from compiler.errors import CompileFailed, refusal
from compiler.toolchains import options
from npubolt.models.capabilities import Target
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding
from npubolt.wording import nearest

_COMPILER_FLAGS = {
    "multibuffer": "enable-auto-multi-buffer",
    "enable_auto_bind_sub_block": "enable-auto-bind-sub-block",
    "enable_hivm_auto_cv_balance": "enable-hivm-auto-cv-balance",
    "sync_solver": "enable-hivm-graph-sync-solver",
    "unit_flag": "enable-hivm-unit-flag-sync",
    "inject_barrier_all": "enable-hivm-inject-barrier-all-sync",
    "inject_block_all": "enable-hivm-inject-block-all-sync",
    "limit_auto_multi_buffer_only_for_local_buffer": "limit-auto-multi-buffer-only-for-local-buffer",
    "limit_auto_multi_buffer_of_local_buffer": "limit-auto-multi-buffer-of-local-buffer",
    "set_workspace_multibuffer": "set-workspace-multibuffer",
    "tile_mix_vector_loop": "tile-mix-vector-loop",
    "tile_mix_cube_loop": "tile-mix-cube-loop",
    "disable_auto_inject_block_sync": "disable-auto-inject-block-sync",
    "all_blocks_parallel": "enable-auto-blockify-loop",  # TRITON_ALL_BLOCKS_PARALLEL
    # From triton-ascend 3.2.1 on
    "enable_ubuf_saving": "enable-ubuf-saving",
    "disable_size_align_for_cast": "disable-size-align-for-cast",
    "disable_tightly_coupled_buffer_reuse": "disable-tightly-coupled-buffer-reuse",
    "enable_drop_unit_dims": "enable-drop-unit-dims",
    "enable_flatten": "enable-flatten",
    "enable_auto_vectorize_v2": "enable-auto-vectorize-v2",
    "auto_vectorize_v2_max_fused_ops_num": "hfusion-max-fused-ops-in-auto-vectorize-v2",
    "prevec_max_fused_ops_num": "hfusion-max-fused-elementwise-ops",
    "enable_vf_fusion": "enable-vf-fusion",
    "vf_merge_level": "enable-vf-merge-level",
    "hfusion_enable_multiple_consumer_fusion": "hfusion-enable-multiple-consumer-fusion",
    "disable_fma": "disable-fma",
}
_DEFAULTS: dict[str, OptionValue] = {"multibuffer": True, "enable_auto_bind_sub_block": True}
_DROPPED_ON_910_95 = {"sync_solver", "inject_block_all", "disable_auto_inject_block_sync"}
_ADAPTER_OPTIONS = """compile_on_910_95 compile_mode enable_linearize enable_nd2nz_on_vector enable_select_analysis
    force_simt_only force_simt_template"""
# From 3.2.1 on, these turn on passes that the installed tools lack. Each has the value with which it asks for none.
_LATER_PASSES: dict[str, OptionValue] = {
    "auto_blockify_size": 1,
    "optimize_dynamic_offset": False,
    "enable_mask_fallback_conversion": False,
    "add_auto_scheduling": False,
    "enable_sync_block_lock": False,
    "enable_mixed_cv": False,
}
# These steer Triton's front end, GPUs or CANN's closed tools.
_WITHOUT_FLAG = """debug sanitize_overflow llvm_version kernel_name cluster_dims num_warps num_ctas num_stages warp_size
    num_buffers_warp_spec num_consumer_groups reg_dec_producer reg_inc_consumer enable_warp_specialization
    enable_persistent optimize_epilogue enable_fp_fusion allow_fp8e4nv allowed_dot_input_precisions
    max_num_imprecise_acc_default extern_libs stream parallel_mode
    arch auto_tile_and_bind_subblock
    supported_fp8_dtypes deprecated_fp8_dtypes default_dot_input_precision bisheng_options enable_cce_vf_auto_sync
    enable_cce_vf_remove_membar shared_mem_dynamic_size
    enable_bishengir_simt_optimization mix_mode simt_stack_limit use_bytecode enable_simt_reorder_instruction"""

EFFECTIVE_LAUNCH_OPTIONS = frozenset([*_COMPILER_FLAGS, *_ADAPTER_OPTIONS.split(), *_LATER_PASSES])
"""Those that can change what the compiler makes of a given TTIR, or says about it."""
LAUNCH_OPTIONS = EFFECTIVE_LAUNCH_OPTIONS | frozenset(_WITHOUT_FLAG.split())
"""All that a launch may name, in triton-ascend 3.2.0 to 3.2.2."""


def check(launch: Mapping[str, OptionValue]) -> None:
    for name in launch:
        if name not in LAUNCH_OPTIONS:
            raise refusal(f"There is no launch option {name!r}.{nearest(name, LAUNCH_OPTIONS)}")
    if launch.get("force_simt_only") or launch.get("compile_mode") == "simt_only":
        message = 'Pure SIMT compilation is not supported. Launch with compile_mode="simd" or "unstructured_in_simt".'
        raise CompileFailed(Finding(kind="unsupported", message=message))


def warnings(launch: Mapping[str, OptionValue]) -> list[Finding]:
    """For the options that would change the kernel in a later triton-ascend, and cannot here."""
    ignored = [f"{name}={launch[name]}" for name, off in _LATER_PASSES.items() if launch.get(name, off) != off]
    message = (
        f"The kernel was compiled without {' and '.join(ignored)}, since triton-ascend 3.2.0 lacks the passes for "
        "that. A later release may compile it differently."
    )
    return [Finding(kind="unsupported", severity="warning", message=message)] if ignored else []


def adapter_passes(launch: Mapping[str, OptionValue]) -> list[str]:
    """The arguments of triton-adapter-opt that turn TTIR into linalg."""

    def setting(name: str, implied: bool = False) -> str:
        return f"{name.replace('_', '-')}={options.spelled(implied or bool(launch.get(name)))}"

    chip = setting("compile_on_910_95")
    simt = setting("force_simt_template", implied=launch.get("compile_mode") == "unstructured_in_simt")
    return [
        *(["--triton-linearize"] if launch.get("enable_linearize") else []),
        f"--discrete-mask-access-conversion={chip} {simt}",
        "--triton-to-annotation",
        f"--triton-to-unstructure={chip} {simt}",
        "--triton-to-hivm",
        "--triton-to-hfusion",
        "--triton-to-llvm",
        "--bubble-up-operation",
        "--triton-to-linalg=global-kernel=false named-ops=true "
        f"{setting('enable_nd2nz_on_vector')} {setting('enable_select_analysis')} {chip}",
    ]


def compiler_options(launch: Mapping[str, OptionValue], target: Target) -> dict[str, OptionValue]:
    """The options of bishengir-compile. As in Triton, a launch may name those of other chips, to no effect."""
    dropped = _DROPPED_ON_910_95 if launch.get("compile_on_910_95") else set()
    chosen: dict[str, OptionValue] = {}
    for name, value in (_DEFAULTS | dict(launch)).items():
        flag = _COMPILER_FLAGS.get(name)
        if flag and name not in dropped and options.applies(flag, target):
            option = options.OPTIONS[flag]
            # The compiler reads 0 and 1 as truth values, so `multibuffer=1` works in Triton.
            chosen[flag] = bool(value) if option.type == "bool" and value in (0, 1) else value
            options.check_value(option, chosen[flag])
    if not launch.get("compile_on_910_95"):
        chosen["enable-hivm-compile"] = True
    return chosen | {"enable-hfusion-compile": True, "enable-triton-kernel-compile": True}
