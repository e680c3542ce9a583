import json
import math

import numpy as np
import pytest

from npubolt.models.accuracy import Accuracy
from npubolt.models.execution import Tensor
from npubolt.models.request import Tolerance
from reference.accuracy import assess
from reference.interpreter import execute
from reference.launch import Launch
from tests.reference import kernels
from tests.reference.harness import compile_kernel, launch, line_of
from tests.reference.kernels import CASES


def simulated(kernel, grid, arguments):
    """The program, the inputs, and the launch that holds the simulator's results."""
    compiled, live = compile_kernel(kernel, arguments), launch(grid, arguments)
    inputs = live.copy()
    compiled.simulate(grid, arguments)
    return compiled.after("input"), inputs, live


@pytest.mark.parametrize(("dtype", "verdict"), [(np.float16, "lost-to-precision"), (np.float32, "within-rounding")])
def test_a_sum_of_65536_terms(dtype, verdict):
    x = np.random.default_rng(0).random(65536).astype(dtype)
    accuracy = assess(*simulated(kernels.long_sum, (1, 1, 1), {"x": x, "out": np.zeros(1, np.float32)}))
    assert accuracy.verdict == verdict
    assert accuracy.lost_at == (line_of(kernels.long_sum, "partial += terms") if dtype == np.float16 else None)
    assert accuracy.outputs[0].result.worst[0].truth == pytest.approx(x.astype(float).sum() / 2, rel=1e-12)


@pytest.fixture
def added():
    arguments, _ = CASES["masked_add"].arguments(seed=0)
    return arguments, simulated(kernels.masked_add, (3, 1, 1), arguments)


def test_a_wrong_element_has_its_errors_and_its_writer(added):
    arguments, runs = added
    truth = (float(arguments["x"][70]) + float(arguments["y"][70])) * 1.25
    arguments["out"][70] += 0.5
    accuracy = assess(*runs)
    errors = accuracy.outputs[0].result
    (worst,) = errors.worst
    assert (accuracy.verdict, errors.outside, accuracy.outputs[0].own_precision.outside) == ("wrong", 1, 0)
    assert (worst.index, worst.truth) == ([70], truth)
    assert (worst.writer.ids, worst.writer.stack) == ((1, 0, 0), [line_of(kernels.masked_add, "tl.store")])
    assert errors.max_absolute == pytest.approx(0.5, rel=1e-5)
    assert errors.max_relative == pytest.approx(0.5 / abs(truth), rel=1e-5)
    assert errors.max_ulps == pytest.approx(0.5 / np.spacing(np.float32(abs(truth))), rel=1e-5)
    assert sum(each.count for each in errors.histogram) == 150
    assert errors.histogram[-1].count == 1
    assert errors.heat_map.cell_shape == (1, 3)
    assert np.argmax(errors.heat_map.max_ulps) == 70 // 3
    assert "out[70]" in accuracy.message


def test_tolerances_go_by_type(added):
    arguments, runs = added
    arguments["out"][3] += 0.01
    assert assess(*runs, tolerances={"float16": Tolerance(rtol=1)}).verdict == "wrong"
    assert assess(*runs, tolerances={"float32": Tolerance(rtol=0, atol=0.02)}).verdict == "within-rounding"


def test_small_outputs_are_not_excused_by_a_fixed_absolute_tolerance():
    arguments, _ = CASES["masked_add"].arguments(seed=0)
    for name in "xy":
        arguments[name] *= 1e-9
    runs = simulated(kernels.masked_add, (3, 1, 1), arguments)
    arguments["out"][5] = 0
    assert assess(*runs).verdict == "wrong"


def test_a_nan_in_the_result_survives_json(added):
    arguments, runs = added
    arguments["out"][9] = np.nan
    text = assess(*runs).model_dump_json()
    json.loads(text, parse_constant=pytest.fail)
    accuracy = Accuracy.model_validate_json(text)
    assert accuracy.verdict == "wrong"
    assert math.isnan(accuracy.outputs[0].result.worst[0].value)
    assert accuracy.outputs[0].result.max_ulps == math.inf


def test_a_write_that_the_kernel_does_not_make_is_wrong(added):
    arguments, runs = added
    arguments["y"][4] = 99
    accuracy = assess(*runs)
    stray = next(output for output in accuracy.outputs if output.name == "y")
    assert (accuracy.verdict, stray.elements, stray.result.worst[0].writer) == ("wrong", 1, None)


def test_views_of_one_storage_are_outputs_of_their_own():
    arguments, _ = CASES["masked_add"].arguments(seed=0)
    program = compile_kernel(kernels.masked_add, arguments).after("input")
    storage = np.arange(300, dtype=np.float32)
    start = storage.ctypes.data
    x = Tensor("x", start, start, 1200, 4, (100,))
    out = Tensor("out", start + 600, start, 1200, 4, (10, 9), (1, 10))
    live = Launch((2, 1, 1), [x, x, out, 100])
    inputs = live.copy()
    execute(program, live)
    storage[150 + 23] = -1
    first, beyond = assess(program, inputs, live).outputs
    assert (first.name, first.shape, first.result.worst[0].index) == ("out", [10, 9], [3, 2])
    assert (beyond.name, beyond.elements, beyond.verdict) == ("the storage of x", 10, "within-rounding")


def test_overflow_is_traced_to_the_first_infinity_and_the_first_nan():
    x = np.zeros((3, 8), np.float32)
    x[2, 1] = 100
    arguments = {"x": x, "out": np.zeros_like(x)}
    accuracy = assess(*simulated(kernels.naive_softmax, (3, 1, 1), arguments))
    exponential, quotient = (line_of(kernels.naive_softmax, text) for text in ("tl.exp", "powers /"))
    assert (accuracy.verdict, accuracy.lost_at) == ("lost-to-precision", exponential)
    assert (accuracy.first_infinity.stack, accuracy.first_infinity.program) == ([exponential], 2)
    assert (accuracy.first_nan.stack, accuracy.first_nan.operation) == ([quotient], "arith.divf")
