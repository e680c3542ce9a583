import os
import re
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest

from compiler.capture import runner
from compiler.errors import CompileFailed
from compiler.languages.triton_3_2 import PASSES
from compiler.request import CompileResult
from compiler.toolchains.tools import Tools
from tests.compiler import kernels
from tests.compiler.dumps import final_dump, stack_of
from tests.compiler.kernels import ttir
from tests.paths import CASES
from tests.support import DEFAULT
from tests.support.compiling import line_of
from worker.settings import WorkerSettings

A5 = "Ascend950PR_9579"


@pytest.fixture(scope="module")
def add(compile_ir):
    return compile_ir(ttir(kernels.add, 1024))


def test_passes_of_all_three_tools_come_in_order(add):
    assert add.compilation.succeeded and add.compilation.kernel == "add" and not add.findings
    assert [each.index for each in add.passes] == list(range(len(add.passes)))
    names = [each.name for each in add.passes]
    assert names[:9] == ["input", *PASSES]
    landmarks = ["triton-to-linalg", "adapt-triton-kernel", "hivm-plan-memory", "final-hivm"]
    assert [add.passes[names.index(name)].stage for name in landmarks] == ["linalg", "hfusion", "hivm", "final"]
    order = ["triton", "linalg", "hfusion", "hivm", "final", "llvm"]
    stages = [order.index(each.stage) for each in add.passes]
    assert stages == sorted(stages)


def test_a_pass_has_a_dump_exactly_if_it_changed_the_text(add):
    assert list(add.dumps) == [each.index for each in add.passes if each.changed]
    assert 20 < len(add.dumps) < len(add.passes) / 4
    texts = [dump.ir for dump in add.dumps.values()]
    assert all(before != after for before, after in pairwise(texts))


def test_dumps_are_whole_modules_without_locations(add):
    for index, dump in add.dumps.items():
        assert len(dump.lines) == dump.ir.count("\n") + 1
        if add.passes[index].stage != "llvm":
            assert re.search(r"^module .*\n\}\Z", dump.ir, re.MULTILINE | re.DOTALL)
            assert " loc(" not in dump.ir and "#loc" not in dump.ir and '"func.func"' not in dump.ir


def test_lines_lead_to_the_source_from_first_to_last(add):
    expected = [("kernels.py", line_of(kernels.add, "left + right"))]
    assert stack_of(add.dumps[0], "arith.addf") == expected
    assert stack_of(final_dump(add), "call @vadd") == expected
    assert stack_of(final_dump(add), "func.func @add(") == [("kernels.py", line_of(kernels.add, "def "))]


def test_inlined_lines_keep_their_callers_and_skip_tritons_library(compile_ir):
    kernel = kernels.sum_of_exponentials
    dump = final_dump(compile_ir(ttir(kernel, 256)))
    assert [line for _, line in stack_of(dump, "call @vexp")] == [
        line_of(kernels.exponential, "tl.exp"),
        line_of(kernel, "= exponential"),
    ]
    assert stack_of(dump, "call @enablevc_reduce") == [("kernels.py", line_of(kernel, "tl.sum"))]


@pytest.mark.parametrize("target", ["Ascend910B4", A5])
def test_results_name_no_folder_of_this_machine(compile_ir, tmp_path_factory, target):
    result = compile_ir(ttir(kernels.sum_of_exponentials, 256), target)
    everything = result.model_dump_json(exclude={"artifacts", "executable"}).encode() + b"".join(
        result.artifacts.values()
    )
    for folder in (sys.prefix, WorkerSettings().cache_dir, tmp_path_factory.getbasetemp(), Path(__file__).parent):
        assert os.fsencode(folder) not in everything


def test_back_end_adds_llvm_ir_and_an_object_for_the_simulator(add):
    assert add.unrunnable is None and add.executable.kernel == "add" and not add.executable.mapping.loops
    assert (add.passes[-1].name, add.passes[-1].stage) == ("link-vector-library", "llvm")
    assert add.dumps[add.passes[-1].index].ir.encode() == add.artifacts["kernel.vector.ll"]
    assert add.artifacts["simulator.vector.o"].startswith(b"\x7fELF")
    sites = {(line.file, line.line) for site in add.executable.sites for line in site.stack}
    assert ("kernels.py", line_of(kernels.add, "left + right")) in sites


def test_all_blocks_parallel_reaches_the_executable(compile_ir):
    result = compile_ir(ttir(kernels.add, 64), launch_options={"all_blocks_parallel": True})
    assert result.executable.mapping.loops


def test_result_survives_json(add):
    assert CompileResult.model_validate_json(add.model_dump_json()).model_dump() == add.model_dump()


def test_script_repeats_the_compilation(add, tmp_path):
    for name in ("compile.sh", "kernel.ttir.mlir"):
        (tmp_path / name).write_bytes(add.artifacts[name])
    environment = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "PYTHONPATH": DEFAULT.front_end.packages}
    subprocess.run(["sh", "compile.sh"], cwd=tmp_path, env=environment, check=True, capture_output=True)
    by_hand = re.sub(r'"/[^"]*/(ascendnpuir/)', r'"<site-packages>/\1', (tmp_path / "module.hivm.opt.mlir").read_text())
    assert by_hand == add.artifacts["kernel.hivm.mlir"].decode()


@pytest.mark.parametrize("name", ["kernel.ttir.mlir", "kernel.linalg.mlir", "kernel.input.mlir", "kernel.hivm.mlir"])
def test_each_stage_can_be_submitted_again(add, compile_ir, name):
    text = add.artifacts[name].decode()
    again = compile_ir(text, file=name)
    assert not again.findings and again.compilation.kernel == "add"
    assert final_dump(again).ir.split() == final_dump(add).ir.split()
    [(file, line)] = stack_of(final_dump(again), "call @vadd")
    assert file == name and re.search("addf|vadd", text.split("\n")[line - 1])


@pytest.mark.parametrize("name", ["adapt-triton-kernel", "hivm-init-entry-kernel", "one-shot-bufferize"])
def test_dump_from_before_memory_planning_compiles(add, compile_ir, name):
    dump = next(add.dumps[each.index] for each in add.passes if each.name == name and each.changed)
    again = compile_ir(dump.ir, file="dump.mlir")
    assert not again.findings and again.executable.parameters == add.executable.parameters


def test_job_options_win_over_the_launch(compile_ir):
    options = {"enable-auto-multi-buffer": False}
    result = compile_ir(ttir(kernels.add, 64), options=options, launch_options={"multibuffer": True, "unit_flag": True})
    assert result.compilation.options.items() >= (options | {"enable-hivm-unit-flag-sync": True}).items()
    assert b"--enable-auto-multi-buffer=false" in result.artifacts["compile.sh"]
    assert b"--enable-auto-multi-buffer=true" not in result.artifacts["compile.sh"]


def test_print_and_assert_become_calls(compile_ir, add):
    result = compile_ir(ttir(kernels.talkative, 8, debug=True))
    dump = final_dump(result)
    assert stack_of(dump, "call @print_1d") == [("kernels.py", line_of(kernels.talkative, "device_print"))]
    assert stack_of(dump, "call @assert_1d") == [("kernels.py", line_of(kernels.talkative, "device_assert"))]
    assert "at loc(#loc1)" in result.dumps[0].ir
    assert "init_debug" in dump.ir and "init_debug" not in final_dump(add).ir


def test_mixed_kernel_has_both_halves_and_its_final_hivm_keeps_its_name(compile_ir):
    result = compile_ir(ttir(kernels.product_exponential, 32))
    assert "@product_exponential_mix_aic(" in final_dump(result).ir
    assert "@product_exponential_mix_aiv(" in final_dump(result).ir
    again = compile_ir(result.artifacts["kernel.hivm.mlir"].decode(), file="mixed.mlir")
    assert result.compilation.kernel == again.compilation.kernel == "product_exponential"


@pytest.mark.parametrize("target", [A5, "Ascend310B1"])
def test_other_chips_compile_but_do_not_run(compile_ir, target):
    result = compile_ir(ttir(kernels.add, 1024), target)
    assert result.compilation.succeeded and not result.findings and result.executable is None
    assert result.unrunnable.kind == "unsupported" and target in result.unrunnable.message
    unchanged = [each.name for each in result.passes if each.stage == "hivm" and not each.changed]
    assert len(unchanged) > 100 and all(re.fullmatch(r"[\w-]+", name) for name in unchanged)
    again = compile_ir(result.artifacts["kernel.hivm.mlir"].decode(), target, file="final.mlir")
    assert [each.stage for each in again.passes] == ["final"]


@pytest.mark.parametrize(("target", "capacity"), [("Ascend910B4", 192), (A5, 248)])
def test_overflow_is_one_finding_in_kib(compile_ir, target, capacity):
    result = compile_ir(ttir(kernels.add, 32768), target)
    [finding] = result.findings
    assert (finding.kind, finding.file, finding.line) == ("memory-overflow", "kernels.py", line_of(kernels.add, "def "))
    assert f"needs 256 KiB of the Unified Buffer, which holds {capacity} KiB" in finding.message
    failed = [(each.name, each.attempt) for each in result.passes if each.failed]
    assert failed[:3] == [("hivm-plan-memory", attempt) for attempt in range(3)]
    assert not result.compilation.succeeded and result.passes[-1].failed
    assert "kernel.linalg.mlir" in result.artifacts and b"ub overflow" in result.artifacts["log.txt"]


@pytest.mark.parametrize("large", [False, True], ids=["small", "large"])
def test_retry_that_succeeds_says_what_was_given_up(compile_ir, monkeypatch, large):
    monkeypatch.setattr(runner, "LARGE_MODULE_BYTES", 1000 if large else 100_000)
    result = compile_ir(ttir(kernels.multiply_in_steps, 16384))
    [finding] = result.findings
    assert result.compilation.succeeded
    assert (finding.kind, finding.severity) == ("compiler-fallback", "warning")
    assert finding.line == line_of(kernels.multiply_in_steps, "def ") and "multi-buffering" in finding.message
    starts = [next(each for each in result.passes if each.attempt == attempt) for attempt in (1, 2)]
    assert [each.stage for each in starts] == ["hfusion"] * 2
    assert large or all(each.changed for each in starts)
    assert len(result.passes) > 600


def test_rejected_operation_is_reported_on_its_line(compile_ir):
    [finding] = compile_ir(ttir(kernels.multiply_in_steps, 64, dtype="fp64")).findings
    assert (finding.kind, finding.line) == ("compile-error", line_of(kernels.multiply_in_steps, "tl.store"))
    assert "in the pass convert-hfusion-to-hivm" in finding.message


def test_crash_inside_libtriton_spares_the_caller(compile_ir):
    nested = "[" * 200_000 + "]" * 200_000
    [finding] = compile_ir(f"tt.func @f() attributes {{a = {nested}}} {{ tt.return }}", file="deep.mlir").findings
    assert (finding.kind, finding.origin) == ("compiler-crash", "compiler") and "SIGSEGV" in finding.message


def test_slow_compilation_stops_with_the_passes_so_far(compile_ir, monkeypatch):
    clock, record = SimpleNamespace(monotonic=lambda: 0), runner.History.record

    def slow_record(history, name, *arguments, **keywords):
        record(history, name, *arguments, **keywords)
        if name == "adapt-triton-kernel":
            clock.monotonic = lambda: 10**6

    monkeypatch.setattr(runner, "time", clock)
    monkeypatch.setattr(runner.History, "record", slow_record)
    result = compile_ir(ttir(kernels.add, 64))
    [finding] = result.findings
    assert finding.kind == "limit" and "bishengir-compile was stopped after the pass" in finding.message
    assert {"input", "adapt-triton-kernel"} <= {each.name for each in result.passes}
    assert not result.compilation.succeeded


def test_tool_that_hangs_in_silence_is_stopped(tools, tmp_path):
    with pytest.raises(CompileFailed, match=r"longer than the limit of 0\.1 s"):
        runner.Runner(tools, tmp_path, "k.mlir", 0.1).trace_function("Triton", lambda: time.sleep(3600))


def test_long_chain_of_inlined_calls_keeps_its_innermost_lines(compile_ir):
    calls = "".join(f'#loc{n} = loc(callsite(#loc{n - 1} at "a.py":{n}:1))\n' for n in range(2, 400))
    result = compile_ir(f'#loc1 = loc("a.py":1:1)\n{calls}tt.func public @f() {{ tt.return loc(#loc399) }}')
    assert not result.findings
    assert stack_of(result.dumps[0], "tt.return") == [("a.py", line) for line in range(1, 33)]


def test_large_module_lists_the_same_passes_from_an_outline(compile_ir, add, monkeypatch):
    monkeypatch.setattr(runner, "LARGE_MODULE_BYTES", 1000)
    result = compile_ir(ttir(kernels.add, 1024))
    assert result.passes == add.passes
    assert result.dumps == add.dumps


def test_buffering_leaves_a_tools_output_as_it_is(tmp_path):
    tools = Tools(tmp_path / "a cache", DEFAULT)
    command = [tools.path("bishengir-opt"), CASES / "fused.mlir", "--lower-hfusion-pipeline"]
    command += ["--mlir-disable-threading", "--mlir-print-ir-after-all", "--mlir-print-debuginfo"]
    plain, buffered = (
        subprocess.run(command, env=environment, capture_output=True, check=True).stderr
        for environment in ({}, tools.environment(tmp_path))
    )
    assert buffered == plain and len(plain) > 100_000
