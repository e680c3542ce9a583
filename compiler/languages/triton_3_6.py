"""triton-ascend 3.6. Its passes run in Python and steer each other, so its own back end runs up to the compiler."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from triton._C.libtriton import ir
from triton.backends.ascend import compiler as vendor
from triton.backends.ascend.block_batching_worker import BatchDecline
from triton.backends.compiler import GPUTarget

from compiler.capture.runner import SOURCE, Runner, print_to_transcript
from compiler.capture.transcript import ENDED, heading
from compiler.errors import CompileFailed, refusal
from compiler.executable import GridMapping, Grouping, Launcher
from compiler.languages.handover import LINALG, TTIR, Handover, LaunchOptions
from compiler.targets import is_register_based
from compiler.toolchains.options import OPTIONS
from npubolt.models.capabilities import Target
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding

SEQUENCES = ("block_batching_grid", "multibuffer_mode")
"""Launch options that come as JSON."""
_LAUNCHER = Launcher(widens_short_floats=False, loop_switch=None, x_first=True)
_HANDOVER, _REFUSAL = "handover.json", "refusal.txt"
# The printer leaves out a property that bishengir-compile's older LLVM does not know, and that Triton's parser needs.
_ASSUMPTION = re.compile(r'"llvm\.intr\.assume"\(%[\w.$#-]+\)(?= :)')

# It would hash all of the toolchain's binaries.
vendor._batching_backend_revision = lambda path: ""
# They would ask the compiler for its help, in every compilation.
vendor._check_bishengir_api_change = lambda: True
vendor._check_bishengir_is_regbased = lambda: False


def check(launch: LaunchOptions) -> list[Finding]:
    if launch.get("compile_mode") == "simt_only":
        message = 'Pure SIMT compilation is not supported. Launch with compile_mode="simd" or "simd_simt_template".'
        raise CompileFailed(Finding(kind="unsupported", message=message))
    return []


def for_linalg(launch: LaunchOptions, target: Target) -> Handover:
    options: dict[str, OptionValue] = {"enable-auto-multi-buffer": True, "enable-auto-bind-sub-block": True}
    options |= {"disable-ffts": True} if is_register_based(target) else {"enable-hivm-compile": True}
    options |= {"enable-hfusion-compile": True, "enable-triton-kernel-compile": True}
    return Handover(options=options, launcher=_LAUNCHER)


def to_linalg(runner: Runner, launch: LaunchOptions, target: Target) -> Handover:
    runner.write(SOURCE, readable(runner.read_as_written(SOURCE)))
    cann = runner.tools.toolchain.cann
    # Without CANN, a folder that has no file of versions makes it choose as for one before 9.2.
    home = cann.folder if cann else runner.folder
    runner.trace_function("Triton", lambda: _run_back_end(launch, target, home), only_before=True)
    if (runner.folder / _REFUSAL).exists():
        raise refusal(runner.read(_REFUSAL))
    return Handover.model_validate_json(runner.read(_HANDOVER))


def readable(module: str) -> str:
    """What Triton printed, for Triton to parse."""
    return _ASSUMPTION.sub(r"\g<0> <{op_bundle_sizes = array<i32>}>", module)


def _run_back_end(launch: LaunchOptions, target: Target, home: Path) -> None:
    """In a process of its own, with its passes printed on standard error."""
    os.environ.update(ASCEND_HOME_PATH=str(home), MLIR_ENABLE_DUMP="1", TRITON_DISABLE_LINE_INFO="0")
    backend = vendor.AscendBackend(GPUTarget("npu", target.name, 0))
    given = {name: json.loads(str(value)) if name in SEQUENCES else value for name, value in launch.items()}
    chip = target.name, target.cube_cores, (False, target.cube_cores, target.vector_cores), None
    try:
        options = backend.parse_options(given | {"block_compile_context": chip})
    except (TypeError, ValueError) as error:
        Path(_REFUSAL).write_text(f"Triton refuses the launch's options: {error}")
        return
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    product = ir.parse_mlir_module(SOURCE, context)
    product.context = context
    print_to_transcript(f"{heading('After', 'input')}{product}\n")
    command: list[str] = []
    vendor._run_vendor_npubin = lambda words, *rest, **_: _note_command(command, words, binary=rest[-1])
    stages: dict[str, Any] = {}
    backend.add_stages(stages, options, None)
    before = {"hash": "", "target": backend.target, **vars(options)}
    metadata = dict(before)
    for stage, file in zip(stages.values(), (TTIR, LINALG, None), strict=True):
        with redirect_stdout(None):  # it warns of each kernel that cannot loop over its programs
            product = stage(product, metadata)
        if isinstance(product, BatchDecline):
            Path(_REFUSAL).write_text(f"Triton declined to batch this kernel's programs: {product.reason}.")
            return
        if file:
            Path(file).write_text(str(product))
            print_to_transcript(f"{heading('Before', ENDED)}{product}\n")
    added = {name: value for name, value in metadata.items() if name not in before or value is not before[name]}
    handover = _handover(command[2:-2], _mapping(metadata))
    handover.metadata = json.loads(json.dumps(added))
    Path(_HANDOVER).write_text(handover.model_dump_json())


def _note_command(command: list[str], words: list[str], binary: str) -> "subprocess.CompletedProcess[bytes]":
    command += words
    Path(binary).touch()
    return subprocess.CompletedProcess(words, 0, b"", b"")


def _handover(flags: Sequence[str], mapping: GridMapping) -> Handover:
    handover = Handover(options={}, mapping=mapping, launcher=_LAUNCHER)
    for flag in flags:
        name, _, text = flag.removeprefix("--").partition("=")
        if name in OPTIONS:
            truth = {"": True, "true": True, "false": False}.get(text.lower())
            handover.options[name] = truth if truth is not None else int(text) if text.isdigit() else text
        elif name != "enable-debug-info":
            handover.flags.append(flag)
    return handover


def _mapping(metadata: dict[str, Any]) -> GridMapping:
    """As the vendor's launcher reads it."""
    if contract := metadata["program_grid_transforms"]:
        groupings = [
            Grouping(
                axis=each["axis"],
                factor=each["factor"],
                kind="cap" if each["kind"] == "cap" else "resident" if each["persistent_coverage"] else "ceiling",
            )
            for each in contract["transforms"]
        ]
        return GridMapping(groupings=groupings, asked_axes=len(contract["hidden_extent_axes"]))
    if metadata["row_coalescing_applied"]:
        axis, factor, rounds_up = (metadata[f"coalesce_{name}"] for name in ("axis", "factor", "grid_ceil_div"))
        return GridMapping(groupings=[Grouping(axis=axis, factor=factor, kind="ceiling" if rounds_up else "exact")])
    return GridMapping()
