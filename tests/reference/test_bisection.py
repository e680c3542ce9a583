import random

import pytest

from compiler.ir.lineage import lineage
from npubolt.models.accuracy import Bisection
from npubolt.models.result import Pass
from reference.bisection import bisect
from tests.reference.harness import compile_kernel, launch
from tests.reference.kernels import CASES


def prepare(name):
    case = CASES[name]
    arguments, expected = case.arguments(seed=0)
    return compile_kernel(case.kernel, arguments), launch(case.grid, arguments), arguments, expected


def planted(compiled, start, old="1.250000e+00", new="1.750000e+00"):
    assert all(old in compiled.dumps[each.index] for each in compiled.passes if each.index >= start)
    return {index: text.replace(old, new) if index >= start else text for index, text in compiled.dumps.items()}


@pytest.mark.parametrize("name", CASES)
def test_it_names_the_pass_from_which_a_fault_is_planted(name):
    compiled, inputs, arguments, expected = prepare(name)
    passes = compiled.passes
    position = random.Random(name).randrange(1, len(passes))
    found = bisect(compiled.result.passes, planted(compiled, passes[position].index), inputs)
    assert (found.culprit, found.last_good) == (passes[position].index, passes[position - 1].index)
    assert passes[position].name in found.message
    assert sum(trial.outcome != "cannot-run" for trial in found.trials) <= 2 + len(passes).bit_length()
    (change,) = found.changes
    worst = change.elements[0]
    assert change.name == "out"
    assert worst.own_precision == pytest.approx(expected[tuple(worst.index)], rel=1e-2, abs=1e-3)
    assert worst.value != pytest.approx(worst.own_precision, rel=1e-2)
    assert not arguments["out"].any()
    assert Bisection.model_validate_json(found.model_dump_json()) == found


@pytest.mark.parametrize("position", [1, -1])
def test_the_fault_may_be_at_either_end(position):
    compiled, inputs, _, _ = prepare("masked_add")
    culprit = compiled.passes[position].index
    assert bisect(compiled.result.passes, planted(compiled, culprit), inputs).culprit == culprit


def test_dumps_that_cannot_run_are_marked_and_skipped():
    compiled, inputs, _, _ = prepare("softmax")
    good, unknown, missing, bad = (each.index for each in compiled.passes[10:14])
    dumps = planted(compiled, unknown)
    dumps[unknown] = dumps[unknown].replace('"arith.muli"', '"future.multiply"')
    del dumps[missing]
    found = bisect(compiled.result.passes, dumps, inputs)
    assert (found.last_good, found.culprit) == (good, bad)
    lacks = {trial.index: trial.lacks for trial in found.trials if trial.outcome == "cannot-run"}
    assert lacks[unknown] == "future.multiply"
    assert "not kept" in lacks[missing]
    assert f"(pass {unknown})" in found.message


def test_a_dump_that_faults_departs():
    compiled, inputs, _, _ = prepare("leaky")
    culprit = compiled.passes[6].index
    found = bisect(compiled.result.passes, planted(compiled, culprit, "value = 96 : i32", "value = 97 : i32"), inputs)
    assert (found.culprit, found.fault.kind) == (culprit, "out-of-bounds")


def test_no_pass_is_blamed_for_what_goes_wrong_after_the_last_dump():
    compiled, live, arguments, _ = prepare("softmax")
    inputs = live.copy()
    compiled.simulate(live.grid, arguments)
    found = bisect(compiled.result.passes, compiled.dumps, inputs, live)
    assert (found.culprit, found.last_good, found.changes) == (None, compiled.passes[-1].index, [])
    arguments["out"][2, 7] += 1
    found = bisect(compiled.result.passes, compiled.dumps, inputs, live)
    assert found.culprit is None
    assert [element.index for element in found.changes[0].elements] == [[2, 7]]


def test_attempts_that_the_compiler_gave_up_are_left_out():
    rows = [("input", 0, False), ("a", 0, False), ("plan", 0, True), ("a", 1, False), ("plan", 1, False)]
    passes = [
        Pass(index=index, name=name, stage="hivm", changed=True, attempt=attempt, failed=failed)
        for index, (name, attempt, failed) in enumerate(rows)
    ]
    assert [each.index for each in lineage(passes)] == [0, 3, 4]
