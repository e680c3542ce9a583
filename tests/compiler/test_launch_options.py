"""Our command lines and Triton passes, against those of triton-ascend's own back end."""

import shlex
import subprocess
from dataclasses import asdict, fields
from types import SimpleNamespace

import pytest
from triton._C.libtriton import ir
from triton.backends.ascend import compiler as vendor

from compiler.errors import CompileFailed
from compiler.targets import TARGETS
from compiler.toolchains import launch_options
from tests.compiler import kernels

EVERYTHING = {
    "multibuffer": False,
    "enable_auto_bind_sub_block": False,
    "enable_linearize": True,
    "enable_nd2nz_on_vector": True,
    "enable_select_analysis": True,
    "enable_hivm_auto_cv_balance": True,
    "sync_solver": False,
    "unit_flag": True,
    "inject_barrier_all": True,
    "inject_block_all": True,
    "limit_auto_multi_buffer_only_for_local_buffer": True,
    "limit_auto_multi_buffer_of_local_buffer": "no-limit",
    "set_workspace_multibuffer": 2,
    "tile_mix_vector_loop": 4,
    "tile_mix_cube_loop": 4,
    "disable_auto_inject_block_sync": True,
    "num_warps": 8,
    "all_blocks_parallel": True,
}


class Called(Exception):
    pass


def vendor_command(monkeypatch, stage, *arguments, **keywords):
    """The command that a stage of the back end is about to run."""
    real_run = subprocess.run

    def run(command, **settings):
        if "--help" in command:
            return real_run(command, **settings)
        raise Called(command)

    with monkeypatch.context() as patch, pytest.raises(Called) as called:
        patch.setattr(subprocess, "run", run)
        stage(*arguments, **keywords)
    return called.value.args[0]


def flags(command):
    """Without files, and with each truth value spelled one way."""
    kept = [word.lower() for word in command if word.startswith("--")]
    return [word.removesuffix("=true") for word in kept]


@pytest.mark.parametrize(
    ("target", "launch"),
    [
        ("Ascend910B4", {}),
        ("Ascend910_9391", EVERYTHING),
        ("Ascend950PR_9579", EVERYTHING | {"compile_on_910_95": True, "compile_mode": "unstructured_in_simt"}),
    ],
    ids=["defaults", "a3", "950"],
)
def test_commands_are_the_vendors(compile_ir, tools, monkeypatch, target, launch):
    result = compile_ir(kernels.ttir(kernels.add, 64), target, launch_options=launch)
    assert not result.findings
    adapter, _, compiler = map(shlex.split, result.artifacts["compile.sh"].decode().splitlines()[-3:])

    monkeypatch.setenv("PATH", str(tools.path("bishengir-compile").parent))
    monkeypatch.setenv("TRITON_DISABLE_LINE_INFO", "0")
    monkeypatch.setenv("TRITON_ALL_BLOCKS_PARALLEL", str(launch.get("all_blocks_parallel", False)))
    monkeypatch.setattr(vendor, "NPUUtils", lambda: SimpleNamespace(get_arch=lambda: target))
    backend = vendor.AscendBackend(vendor.GPUTarget("npu", target, 0))
    options, stages = backend.parse_options(launch), {}
    backend.add_stages(stages, options)
    metadata = asdict(options) | {"target": backend.target}
    linalg = result.artifacts["kernel.linalg.mlir"].decode()

    assert flags(adapter) == flags(vendor_command(monkeypatch, stages["ttadapter"], "", metadata))
    assert sorted(flags(compiler)) == sorted(flags(vendor_command(monkeypatch, stages["npubin"], linalg, metadata)))
    assert (
        result.artifacts["kernel.input.mlir"].decode().strip() == vendor._parse_linalg_metadata(linalg, {})[0].strip()
    )


def test_ttir_is_the_vendors(compile_ir, tmp_path):
    text = kernels.ttir(kernels.multiply_in_steps, 64)
    (tmp_path / "k.ttir").write_text(text)
    context = ir.context()
    context.disable_multithreading()
    ir.load_dialects(context)
    module = ir.parse_mlir_module(str(tmp_path / "k.ttir"), context)
    module.context = context
    expected = str(vendor.make_ttir(module, {}, vendor.NPUOptions()))
    assert compile_ir(text).artifacts["kernel.ttir.mlir"].decode() == expected != text


def test_every_option_of_the_installed_back_end_is_known():
    assert {field.name for field in fields(vendor.NPUOptions)} <= launch_options.LAUNCH_OPTIONS


def test_later_names_reach_only_the_compiler_that_has_them():
    launch = {"enable_ubuf_saving": 1, "vf_merge_level": 2}
    a2, a5 = (launch_options.compiler_options(launch, TARGETS[name]) for name in ("Ascend910B4", "Ascend950PR_9579"))
    assert a2["enable-ubuf-saving"] is True and "enable-vf-merge-level" not in a2
    assert a5["enable-vf-merge-level"] == 2


@pytest.mark.parametrize(
    ("launch", "words"),
    [
        ({"multi_buffer": True}, "Did you mean multibuffer"),
        ({"compile_mode": "simt_only"}, "SIMT compilation is not supported"),
        ({"set_workspace_multibuffer": 0}, "from 1 to 64"),
    ],
)
def test_bad_launch_options(launch, words):
    with pytest.raises(CompileFailed) as failure:
        launch_options.check(launch)
        launch_options.compiler_options(launch, TARGETS["Ascend910B4"])
    assert words in failure.value.findings[0].message


def test_options_of_passes_that_the_adapter_lacks_are_not_ignored_silently():
    assert launch_options.warnings({"auto_blockify_size": 1, "optimize_dynamic_offset": False}) == []
    [finding] = launch_options.warnings({"auto_blockify_size": 4, "multibuffer": False})
    assert (finding.kind, finding.severity) == ("unsupported", "warning")
    assert "without auto_blockify_size=4," in finding.message
    assert "auto_blockify_size" in launch_options.EFFECTIVE_LAUNCH_OPTIONS
