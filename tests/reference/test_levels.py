"""The dumps of real compilations, against NumPy and against the simulator."""

from pathlib import Path

import numpy as np
import pytest

from compiler.ir.locations import annotate
from reference.accuracy import assess
from reference.decoded import DecodedModule
from reference.errors import Unsupported
from reference.interpreter import execute
from tests.reference import kernels
from tests.reference.harness import compile_ir, compile_kernel, generic, launch, line_of
from tests.reference.kernels import CASES

LEVELS = ["input", "triton-to-linalg", "convert-hfusion-to-hivm", "one-shot-bufferize"]


def assert_computes(compiled, passes, grid, arguments, expected, rtol=1e-5):
    for each in passes:
        arguments["out"][...] = 0
        outcome = execute(DecodedModule(compiled.dumps[each.index]), launch(grid, arguments))
        assert not outcome.findings, (each, outcome.findings)
        assert outcome.written == {list(arguments).index("out")}
        atol = rtol * np.abs(expected).mean()
        np.testing.assert_allclose(arguments["out"].astype(float), expected, rtol, atol, err_msg=str(each))


@pytest.mark.parametrize("name", CASES)
def test_every_dump_computes_what_numpy_does(name):
    case = CASES[name]
    arguments, expected = case.arguments(seed=0)
    compiled = compile_kernel(case.kernel, arguments)
    assert {each.stage for each in compiled.passes} == {"triton", "linalg", "hfusion", "hivm"}
    assert_computes(compiled, compiled.passes, case.grid, arguments, expected, case.rtol)


@pytest.mark.parametrize("name", CASES)
def test_the_simulator_is_within_rounding_of_the_interpreter(name):
    case = CASES[name]
    for seed in range(1, 4):
        arguments, _ = case.arguments(seed)
        compiled = compile_kernel(case.kernel, arguments)
        live = launch(case.grid, arguments)
        inputs = live.copy()
        compiled.simulate(case.grid, arguments)
        accuracy = assess(compiled.after("input"), inputs, live)
        assert accuracy.verdict == "within-rounding", accuracy.message
        assert [(output.name, output.elements) for output in accuracy.outputs] == [("out", arguments["out"].size)]


@pytest.mark.parametrize(
    ("name", "end", "lacks"),
    [
        ("softmax", "convert-vector-to-hivmave", "ave.hir"),
        ("quantise", "convert-vector-to-hivmave", "ave.hir"),
        ("ragged_matmul", "hivm-split-mix-kernel", "own memories"),
    ],
)
def test_a_950_runs_until_its_own_instructions(name, end, lacks):
    case = CASES[name]
    arguments, expected = case.arguments(seed=0)
    compiled = compile_kernel(case.kernel, arguments, "Ascend950PR_9599")
    count = [each.name for each in compiled.passes].index(end)
    assert_computes(compiled, compiled.passes[:count], case.grid, arguments, expected, case.rtol)
    with pytest.raises(Unsupported, match=lacks):
        compiled.after(end)


def test_programs_that_loop_over_the_grid_each_run_once():
    x = np.ones((100, 32), np.float32)
    arguments = {"x": x, "out": np.zeros(32, np.float32)}
    compiled = compile_kernel(kernels.column_sums, arguments, all_blocks_parallel=True)
    assert compiled.result.executable.mapping.loops
    assert_computes(compiled, compiled.passes, (100, 1, 1), arguments, x.sum(0) * 1.25)


def test_a_sort_and_a_high_product_at_every_level():
    x, factors = np.random.default_rng(0).standard_normal(32, np.float32), np.arange(32, dtype=np.int32) << 16
    arguments = {"x": x, "factors": factors, "out": np.zeros(32, np.float32)}
    compiled = compile_kernel(kernels.ranked, arguments)
    assert_computes(compiled, compiled.passes, (1, 1, 1), arguments, np.sort(x)[::-1] + np.arange(32) ** 2)


@pytest.mark.parametrize("file", ["graph.mlir", "dynamic_graph.mlir"])
def test_a_graph_of_whole_tensors_runs_before_and_after_it_is_tiled(file):
    compiled = compile_ir((Path(__file__).parent / file).read_text(), file=file)
    x, bias = (np.random.default_rng(0).standard_normal(shape, np.float32) for shape in ((48, 64), 64))
    arguments = {"x": x, "bias": bias, "out": np.zeros(48, np.float32)}
    grid = (compiled.result.executable.blocks, 1, 1)
    assert_computes(compiled, compiled.passes, grid, arguments, np.exp(x.astype(float) + bias).sum(1))


def test_final_hivm_names_the_library_call_that_it_lacks():
    compiled = compile_kernel(kernels.softmax, CASES["softmax"].arguments(0)[0])
    with pytest.raises(Unsupported) as raised:
        compiled.after("convert-hivm-to-std")
    assert raised.value.lacks.startswith("a call to ")
    assert raised.value.finding.kind == "unsupported"


def run_unguarded(level, x, size):
    arguments = {"x": np.array(x, np.float32), "out": np.zeros(size, np.float32)}
    program = compile_kernel(kernels.unguarded, arguments).after(level)
    return execute(program, launch((2, 1, 1), arguments))


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    ("x", "size", "kind", "line", "words"),
    [
        (range(15), 16, "out-of-bounds", "tl.load", "reads element 15 of x, which has 15 elements"),
        (range(16), 15, "out-of-bounds", "tl.store", "writes element 15 of out, which has 15 elements"),
        ([*range(15), -1], 16, "assert", "tl.device_assert", "no negatives"),
    ],
)
def test_a_fault_has_its_line_and_program(level, x, size, kind, line, words):
    outcome = run_unguarded(level, x, size)
    (finding,) = outcome.findings
    assert outcome.stopped
    assert (finding.kind, finding.file, finding.program) == (kind, "kernels.py", 1)
    assert finding.line == line_of(kernels.unguarded, line).line
    assert words in finding.message


@pytest.mark.parametrize("level", LEVELS)
def test_prints_read_as_the_simulators_do(level):
    arguments = {"x": np.arange(16, dtype=np.float32) / 4, "out": np.zeros(16, np.float32)}
    printed = compile_kernel(kernels.unguarded, arguments).simulate((2, 1, 1), arguments).output
    assert "3.750000]" in printed
    assert run_unguarded(level, arguments["x"], 16).output == printed


def test_an_argmax_from_triton_ignores_its_undefined_initial_values():
    text = (Path(__file__).parent / "argmax.mlir").read_text()
    arguments = {"x": np.array([[-3, -1, -2]], np.float32), "places": np.arange(3, dtype=np.int32)}
    arguments["out"] = np.zeros(1, np.int32)
    assert not execute(DecodedModule(generic({0: annotate(text)})[0]), launch((1, 1, 1), arguments)).findings
    assert arguments["out"].tolist() == [1]
