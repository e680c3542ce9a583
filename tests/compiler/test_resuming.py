"""A dump from anywhere in the pipeline compiles to the kernel that it came from, or says why it cannot."""

import numpy as np
import pytest

from tests.compiler import kernels
from tests.paths import EXAMPLES


def options_of(result):
    return {name: value for name, value in result.compilation.options.items() if not name.endswith("-compile")}


def dump_after(result, name, place=-1):
    return result.dumps[[each for each in result.passes if each.changed and each.name == name][place].index].ir


def outputs(launch, result, count):
    tensors = [np.random.default_rng(seed).random(1024, "float32") for seed in range(count)]
    assert not launch(result, *tensors).findings
    return [tensor.tobytes() for tensor in tensors]


def test_every_hivm_dump_of_a_reduction_gives_the_same_final_hivm(compile_ir):
    whole = compile_ir(kernels.ttir(kernels.sum_of_exponentials, 1024))
    expected = dump_after(whole, "final-hivm").partition("func.func")[2]
    for entry in (each for each in whole.passes if each.changed and each.stage == "hivm"):
        again = compile_ir(whole.dumps[entry.index].ir, file="k.mlir", options=options_of(whole))
        assert again.executable and not again.findings, entry
        assert next(again.dumps[each.index] for each in reversed(again.passes) if each.stage == "final").ir.endswith(
            expected
        ), entry


@pytest.fixture(scope="module")
def mixed(compile_ir):
    return compile_ir(kernels.ttir(kernels.product_exponential, 32))


@pytest.mark.parametrize(
    "name",
    [
        "convert-to-hivm-op",
        "hivm-cross-core-gss",
        "hivm-split-mix-kernel",
        "one-shot-bufferize",
        "hivm-graph-sync-solver",
    ],
)
def test_a_mixed_kernel_computes_the_same_from_its_dumps(compile_ir, launch, mixed, name):
    again = compile_ir(dump_after(mixed, name), file="k.mlir", options=options_of(mixed))
    assert outputs(launch, again, 3) == outputs(launch, mixed, 3)


def test_a_dump_from_the_middle_of_a_step_is_refused_in_words(compile_ir, mixed):
    graph = compile_ir((EXAMPLES / "scale_and_shift.mlir").read_text(), file="k.mlir")
    for dump in (dump_after(mixed, "hivm-graph-sync-solver", 0), dump_after(graph, "hfusion-auto-schedule")):
        [finding] = compile_ir(dump, file="k.mlir").findings
        assert finding.kind == "compile-error" and "halfway through a step" in finding.message


def test_buffers_that_do_not_fit_get_the_compilers_retries(compile_ir):
    whole = compile_ir(kernels.ttir(kernels.multiply_in_steps, 16384))
    again = compile_ir(dump_after(whole, "one-shot-bufferize", 0), file="k.mlir", options=options_of(whole))
    assert [each.kind for each in again.findings] == [each.kind for each in whole.findings] == ["compiler-fallback"]
    assert again.compilation.memory == whole.compilation.memory


def test_a_planned_dump_for_the_950_is_unsupported_and_no_crash(compile_ir):
    whole = compile_ir(kernels.ttir(kernels.add, 1024), "Ascend950PR_9599")
    again = compile_ir(dump_after(whole, "hivm-plan-memory"), "Ascend950PR_9599", file="k.mlir")
    assert [each.kind for each in again.findings] == ["unsupported"]
