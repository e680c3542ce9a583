"""The options of bishengir-compile that a job may set. None takes a path or free text.

Defaults are those of the compiler for A2 and A3 chips, before Triton's own flags.
"""

import re
from collections.abc import Mapping

from compiler.errors import refusal
from compiler.targets import is_register_based
from npubolt.models.capabilities import Option, Target
from npubolt.models.request import OptionValue
from npubolt.wording import nearest

_NUMBER = "-?(?:0|[1-9][0-9]{0,8})"  # the compiler would read a leading zero as octal


def _flag(name: str, default: bool | None, text: str) -> Option:
    return Option(name=name, type="bool", default=default, help=text)


def _number(name: str, default: int | None, minimum: int, maximum: int, text: str) -> Option:
    return Option(name=name, type="int", default=default, minimum=minimum, maximum=maximum, help=text)


def _choice(name: str, default: str | None, choices: str, text: str) -> Option:
    return Option(name=name, type="choice", default=default, choices=choices.split(), help=text)


_COMMON = [
    _flag("enable-triton-kernel-compile", None, "Treat the input as Triton's. Set from the input's level."),
    _flag("enable-hfusion-compile", None, "Run the HFusion passes. Set from the input's level."),
    _flag("enable-hivm-compile", True, "Run the HIVM passes. Without them nothing can be launched."),
    _flag("disable-hivm-tensor-compile", False, "Skip the HIVM passes on tensors, and bufferization."),
    _flag("enable-symbol-analysis", False, "Work out which dynamic extents are equal."),
    _flag("enable-multi-kernel", False, "Let one graph become several kernels."),
    _flag("enable-manage-host-resources", False, "Manage the buffers of host functions."),
    _flag("enable-static-bare-ptr", True, "Pass buffers of static shape as bare pointers."),
    _flag("enable-bin-relocation", True, "Relocate the device binary."),
    _flag("enable-ubuf-saving", False, "Prefer code that needs less of the Unified Buffer."),
    _flag("disable-size-align-for-cast", False, "Give narrowing casts a temporary buffer, not padded operands."),
    _flag("enable-tuning-mode", False, "Retry a graph with smaller tiles when its buffers do not fit."),
    _number("block-dim", None, 1, 65535, "How many programs a graph is tiled for. Set from the chip's cores."),
    # Fusion
    _flag("enable-deterministic-computing", True, "Keep each reduction on one core, so that results repeat."),
    _flag("enable-ops-reorder", True, "Reorder operations before fusing them."),
    _flag("enable-hfusion-count-buffer-dma-opt", False, "Keep vector operations out of buffers that copies use."),
    _number("hfusion-max-horizontal-fusion-size", -1, -1, 1024, "How many side-by-side fusions to try; -1 for all."),
    _number("hfusion-max-buffer-count-tuning", 0, -64, 64, "Adjusts the buffer count that tiling plans for."),
    Option(
        name="cube-tiling-tuning",
        type="ints",
        minimum=-1,
        maximum=4096,
        help="A graph's matrix tile as M,N,K, then optionally the swizzle's direction and offset; -1 keeps a default.",
    ),
    # Buffers
    _flag("enable-auto-multi-buffer", False, "Double buffers, so that copies overlap work. Triton turns it on."),
    _flag("limit-auto-multi-buffer-only-for-local-buffer", False, "Double on-chip buffers, not the workspace."),
    _choice("limit-auto-multi-buffer-of-local-buffer", "no-l0c", "no-limit no-l0c", "Whether L0C may be doubled."),
    _choice(
        "limit-auto-multi-buffer-buffer",
        "only-cube",
        "no-limit only-cube only-vector",
        "Which cores of a mixed kernel get doubled buffers.",
    ),
    _number("set-workspace-multibuffer", 4, 1, 64, "How many copies of each workspace buffer to keep."),
    _flag("enable-hivm-global-workspace-reuse", False, "Let workspace buffers share addresses."),
    _flag("enable-hivm-auto-storage-align", True, "Pad strides to the alignment that instructions need."),
    _flag("enable-code-motion", True, "Hoist invariant work out of loops."),
    _flag("enable-auto-blockify-loop", False, "Loop over programs inside the kernel, which lifts the grid limit."),
    # Synchronisation
    _flag("disable-hivm-auto-inject-sync", False, "Add no synchronisation between the pipes of a core."),
    _flag("disable-auto-inject-block-sync", False, "Add no synchronisation between cube and vector cores."),
    _flag("enable-hivm-graph-sync-solver", True, "Place flags between pipes with the graph solver."),
    _flag("enable-hivm-cross-core-gss", True, "Place flags between cores with the graph solver."),
    _flag("enable-hivm-inject-barrier-all-sync", False, "Use barriers on all pipes in place of flags."),
    _flag("enable-hivm-inject-block-all-sync", False, "Use full synchronisation between cores in place of flags."),
    _flag("enable-hivm-unit-flag-sync", False, "Synchronise matrix products with fixpipe through unit flags."),
    _flag("enable-hivm-assume-alive-loops", False, "Assume that every loop runs at least once."),
    # Mixed kernels
    _flag("enable-auto-bind-sub-block", True, "Split vector work between a block's two vector cores."),
    _flag("enable-hivm-auto-cv-balance", False, "Balance cube and vector stages when pipelining them."),
    _flag("enable-preload", False, "Pipeline cube and vector work by loading ahead."),
    _flag("enable-hivm-nd2nz-on-vector", False, "Convert matrices to the fractal layout on vector cores."),
    _flag("disable-auto-cv-work-space-manage", False, "Leave the workspace between cores to the kernel."),
    _flag("enable-legacy-insert-load-store-for-mix-cv", False, "Use the older pass for data that crosses cores."),
    _number("tile-mix-vector-loop", 2, 1, 64, "Into how many steps a mixed kernel's vector work is split."),
    _number("tile-mix-cube-loop", 2, 1, 64, "Into how many steps a mixed kernel's cube work is split."),
]
_MEMORY_BASED_ONLY = [
    _flag("enable-torch-compile", None, "A2 and A3: lower the torch dialect. Set from the input's level."),
    _flag("ensure-no-implicit-broadcast", False, "A2 and A3: refuse to broadcast between dynamic extents."),
]
_REGISTER_BASED_ONLY = [
    _flag("disable-ffts", None, "950: do without the FFTS scheduler."),
    _flag("disable-fma", None, "950: form no fused multiply-adds."),
    _flag("disable-hfusion-vectorize", None, "950: skip automatic vectorisation."),
    _flag("disable-tightly-coupled-buffer-reuse", None, "950: reuse no buffer that cube and vector cores share."),
    _flag("enable-auto-vectorize-v2", None, "950: use the second vectoriser."),
    _flag("enable-drop-unit-dims", None, "950: remove dimensions of extent 1."),
    _flag("enable-flatten", None, "950: merge contiguous dimensions."),
    _flag("enable-high-precision", None, "950: compute sine and cosine more precisely."),
    _flag("enable-vf-fusion", None, "950: fuse vector functions."),
    _flag("hfusion-enable-multiple-consumer-fusion", None, "950: fuse a value into several of its users."),
    _number("enable-vf-merge-level", None, 0, 2, "950: how freely to merge vector functions."),
    _number("hfusion-max-fused-elementwise-ops", None, 1, 1024, "950: the most element-wise operations to fuse."),
    _number("hfusion-max-fused-ops-in-auto-vectorize-v2", None, 1, 1024, "950: the most that the vectoriser fuses."),
    _choice("vf-fusion-mode", None, "max-parallel all-op n-most-op ub-aware-op", "950: what limits that fusion."),
    _choice("set-cv-pipeline-mode", None, "off unroll skew dynamic", "950: how cube and vector work overlap."),
]

OPTIONS = {option.name: option for option in _COMMON + _MEMORY_BASED_ONLY + _REGISTER_BASED_ONLY}


def applies(name: str, target: Target) -> bool:
    """Whether the compiler for `target` has this option."""
    return OPTIONS[name] not in (_MEMORY_BASED_ONLY if is_register_based(target) else _REGISTER_BASED_ONLY)


def check(options: Mapping[str, OptionValue], target: Target) -> None:
    for name, value in options.items():
        if name not in OPTIONS:
            raise refusal(f"There is no compiler option {name!r}.{nearest(name, OPTIONS)}")
        if not applies(name, target):
            raise refusal(f"The compiler for {target.name} has no option {name}. Remove it, or choose another target.")
        check_value(OPTIONS[name], value)


def check_value(option: Option, value: OptionValue) -> None:
    if option.choices:
        fits, wanted = value in option.choices, f"one of {', '.join(option.choices)}"
    elif option.minimum is not None and option.maximum is not None:
        several = option.type == "ints"
        pattern = rf"{_NUMBER}(,{_NUMBER}){{0,15}}" if several else _NUMBER
        fits = bool(re.fullmatch(pattern, str(value))) and all(
            option.minimum <= int(number) <= option.maximum for number in str(value).split(",")
        )
        wanted = f"{'a list of numbers' if several else 'a whole number'} from {option.minimum} to {option.maximum}"
    else:
        fits, wanted = isinstance(value, bool), "true or false"
    if not fits:
        raise refusal(f"The option {option.name} takes {wanted}, not {value!r}.")


def spelled(value: OptionValue) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
