import json
import subprocess
from itertools import combinations, product

import pytest

from npubolt.memory import MEMORY_ARTIFACT, MemoryPlan
from tests.compiler import kernels
from tests.compiler.kernels import ttir
from tests.paths import CASES
from tests.support.compiling import line_of


def spaces(result):
    return MemoryPlan.model_validate_json(result.artifacts[MEMORY_ARTIFACT]).spaces


@pytest.fixture(scope="module")
def sums(compile_ir):
    return compile_ir(ttir(kernels.running_sums, 64))


@pytest.mark.parametrize(("target", "capacity"), [("Ascend910B4", 192), ("Ascend950PR_9579", 248)])
def test_multi_buffered_tiles(compile_ir, target, capacity):
    result = compile_ir(ttir(kernels.multiply_in_steps, 1001), target)
    [space] = spaces(result)
    assert (space.name, space.function, space.capacity) == ("UB", "multiply_in_steps", capacity * 1024)
    assert result.compilation.memory == {"UB": space.needed} == {"UB": 6 * 4032}
    described = [(each.shape, each.element, each.size, each.padding, each.copies) for each in space.buffers]
    assert described == [([1001], "f32", 4032, 28, 2)] * 3
    assert sorted(offset for each in space.buffers for offset in each.offsets) == list(range(0, 6 * 4032, 4032))
    assert {each.stack[0].line for each in space.buffers} == {line_of(kernels.multiply_in_steps, "tl.store")}
    lines = ["", *result.dumps[space.dump].ir.split("\n")]
    left, _, total = space.buffers
    assert "hivm.hir.load" in lines[left.first] and "hivm.hir.store" in lines[total.last]
    assert left.last == total.first == space.peak


def test_padded_rows_and_lifetimes_across_a_loop(sums):
    [space] = spaces(sums)
    weights = next(each for each in space.buffers if each.stack[0].line == line_of(kernels.running_sums, "weights ="))
    assert (weights.shape, weights.size, weights.padding) == ([64, 3], 64 * 32, 64 * 20)
    assert sums.dumps[space.dump].ir.split("\n")[weights.last - 1].strip() == "}"


def test_plan_agrees_with_the_vendors_own_report(sums, tools, tmp_path):
    [space] = spaces(sums)
    (tmp_path / "k.mlir").write_text(sums.dumps[max(index for index in sums.dumps if index < space.dump)].ir)
    command = [tools.path("bishengir-opt"), "k.mlir", "--hivm-plan-memory=enable-memory-display=true"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    [record] = json.loads((tmp_path / "memory_info_aiv.json").read_text())["Record"]
    theirs = {(offset, each["extent"] // 8) for each in record["memory_info_array"] for offset in each["offset"]}
    assert {(offset, each.size) for each in space.buffers for offset in each.offsets} == theirs


def test_buffers_that_share_bytes_are_not_live_together(compile_ir):
    [space] = spaces(compile_ir(ttir(kernels.masked_accesses, 4096)))
    sharing = [
        (a, b)
        for a, b in combinations(space.buffers, 2)
        if any(x < y + b.size and y < x + a.size and x != y for x, y in product(a.offsets, b.offsets))
    ]
    assert len(sharing) > 3 and space.needed <= space.capacity
    assert [(a, b) for a, b in sharing if b.first < a.last] == []


def test_final_hivm_shows_the_same_addresses(compile_ir, sums):
    again = compile_ir(sums.artifacts["kernel.hivm.mlir"].decode(), file="final.mlir")
    assert again.compilation.memory == sums.compilation.memory


def test_scratch_and_inlined_buffers(compile_ir):
    [space] = spaces(compile_ir(ttir(kernels.sum_of_exponentials, 1024)))
    line = line_of(kernels.sum_of_exponentials, "tl.sum")
    assert [each.stack[0].line for each in space.buffers if each.temporary] == [line]
    inlined = [line_of(kernels.exponential, "tl.exp"), line_of(kernels.sum_of_exponentials, "exponential(")]
    assert inlined in [[frame.line for frame in each.stack] for each in space.buffers]


def test_overflow_keeps_the_attempted_plan(compile_ir):
    result = compile_ir(ttir(kernels.add, 32768))
    [space], [finding] = spaces(result), result.findings
    assert result.compilation.memory == {"UB": 256 * 1024}
    assert {offset for each in space.buffers for offset in each.offsets} == {0, 128 * 1024}
    rows = [f"  kernels.py:{line_of(kernels.add, text)}: 128 KiB (32768xf32)" for text in ("left =", "right =")]
    assert finding.message.split("\n")[2:] == rows


def test_overflow_of_the_cube_core_is_told_of_its_own_memory(compile_ir):
    result = compile_ir(ttir(kernels.product_exponential, 256, "fp16"))
    [finding] = result.findings
    assert "256 KiB of L0C" in finding.message and finding.message.endswith("256 KiB (16x16x16x16xf32)")
    placed = {space.name: bool(space.buffers[0].offsets) for space in spaces(result)}
    assert placed == {"L1": True, "L0C": True, "UB": False}


def test_there_is_no_plan_before_planning(compile_ir):
    result = compile_ir((CASES / "fused.mlir").read_text(), file="k.mlir", passes=["cse"])
    assert MEMORY_ARTIFACT not in result.artifacts and result.compilation.memory == {}
