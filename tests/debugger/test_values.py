import random
import re

import ml_dtypes
import numpy as np
import pytest

from npubolt.debug import elements
from npubolt.debug.tiles import Window
from npubolt.errors import BadInput, NpuboltError
from npubolt.formats.recording import Space
from simulator import recording
from tests.debugger.steps import line_of, run_to, values, whole


def test_a_variable_outlives_its_buffer(debug, softmax, scores):
    debugger = debug(softmax)
    cursor = run_to(debugger, "VEXP")
    np.testing.assert_allclose(values(debugger, cursor, "powers")[:100], np.exp(scores[1] - scores[1].max()), 1e-6)
    np.testing.assert_equal(values(debugger, cursor, "values"), scores[1])
    assert debugger.scope(cursor).address("values") == debugger.scope(cursor).address("powers")
    with pytest.raises(BadInput, match="Nothing is called 'top'"):  # it went on in a scalar register
        values(debugger, cursor, "top")


def test_a_tensor_stays_within_reach_behind_a_variable_of_its_name(debug, softmax, scores):
    debugger = debug(softmax.replace(b'"name":"scores"', b'"name":"powers"'))
    cursor = run_to(debugger, "VEXP")
    assert values(debugger, cursor, "powers").shape == (128,)
    for expression in ("powers_", "f32[8,100]@powers"):
        np.testing.assert_equal(values(debugger, cursor, expression), scores)


def test_changed_and_unwritten_elements_are_marked(debug, softmax):
    debugger = debug(softmax)
    assert np.isnan(values(debugger, debugger.cursor(0), "f32[64]@ub:0")).all()
    cursor = run_to(debugger, "watch weights")
    assert [len(row.changed) for row in whole(debugger, cursor, "weights").rows] == [0, 100, 0, 0, 0, 0, 0, 0]
    # The first program has run, and this one has done one row.
    np.testing.assert_allclose(values(debugger, cursor, "weights").sum(axis=1), [1, 1, 1, 0, 1, 0, 1, 0], 1e-5)


def test_of_a_large_tensor_only_what_was_touched_is_known(debug, record, scores, monkeypatch):
    monkeypatch.setattr(recording, "SNAPSHOT_BYTES", 0)
    debugger = debug(record("softmax", 2, scores, np.zeros_like(scores)))
    seen = values(debugger, debugger.move(debugger.cursor(0), "continue")[0], "scores")
    assert np.isnan(seen[1::2]).all() and (seen[::2] == scores[::2]).all()
    assert not whole(debugger, run_to(debugger, "rwatch scores"), "scores").rows[0].changed


def test_a_view_is_shown_with_its_strides(debug, record, scores):
    debugger = debug(record("softmax", 2, scores.T, np.zeros_like(scores)))
    np.testing.assert_equal(values(debugger, debugger.cursor(0), "scores[3:, -2]"), scores.T[3:, -2])


@pytest.mark.parametrize(("dtype", "total"), [("f2", "f4"), ("f4", "f4"), ("i1", "i4")])
def test_matrices_need_not_fill_their_fractals(debug, record, dtype, total):
    a, b = (np.random.default_rng(1).integers(-9, 9, shape).astype(dtype) for shape in ((20, 40), (40, 24)))
    product = a.astype(total) @ b.astype(total)
    debugger = debug(record("ragged", 1, a, b, np.zeros_like(product)))
    cursor = run_to(debugger, "MAD")
    for name, matrix in {"l0a": a, "l0b": b, "l0c": product, "op0": a, "op1": b, "total": product}.items():
        np.testing.assert_equal(values(debugger, cursor, name)[: len(matrix), : matrix.shape[1]], matrix, name)


def test_fractals_are_undone_and_each_core_has_its_own_memory(debug, record):
    a, b = (np.random.default_rng(1).integers(-9, 9, shape).astype("f2") for shape in ((32, 64), (64, 48)))
    product = a.astype(np.float32) @ b.astype(np.float32)
    debugger = debug(record("product", 1, a, b, np.zeros_like(product)))
    assert debugger.summary().cores == ["cube core", "vector core 0", "vector core 1"]
    cursor = run_to(debugger, "MAD")
    spelled = next(each.text for each in debugger.stop(cursor).symbols if each.name == "right")
    expected = {"left": a, "l0a": a, "right": b, "l0b": b, spelled: b, "l0c": product}
    for name, matrix in (expected | {"l0b[17:40, 5]": b[17:40, 5]}).items():
        np.testing.assert_equal(values(debugger, cursor, name), matrix, name)
    # The line goes on in the vector cores, so the cube core's product is not its value.
    assert "total" not in [each.name for each in debugger.stop(debugger.move(cursor, "finish")[0]).symbols]
    end = debugger.move(cursor, "continue")[0]
    halves = [values(debugger, debugger.cursor(end.time, core), "doubled").ravel() for core in (1, 2)]
    np.testing.assert_equal(np.concatenate(halves), 6 * product.ravel())
    assert debugger.cursor(end.time, 0).time == end.time
    assert any(flag.startswith("cross-core flag") for flag in debugger.stop(end).flags)


def test_scalar_loops_conditions_and_casts_in_place(debug, record, scores):
    indices = np.random.default_rng(2).integers(0, 100, 64).astype(np.int32)
    debugger, picked = debug(record("gather", 1, scores[0], indices, np.zeros(64, np.float16))), scores[0, indices]
    third = debugger.move(run_to(debugger, "STORE.UB", run_to(debugger, "STORE.UB")), "nexti")[0]
    with pytest.raises(BadInput):  # the compiler has begun its line early, with a tile of zeros
        values(debugger, third, "large")
    target = debugger.stop(run_to(debugger, "STORE.UB")).instruction.operands["dst"]
    np.testing.assert_equal(values(debugger, third, f"f32[4]@ub:{target}"), [*picked[:2], np.nan, np.nan])
    assert np.float32(debugger.stop(run_to(debugger, "LOAD.GM")).instruction.operands["result"]) == picked[0]
    cursor = run_to(debugger, line_of("(out + lane"))
    np.testing.assert_equal(values(debugger, cursor, "large"), picked > 0)
    np.testing.assert_equal(
        values(debugger, cursor, "narrow", np.float16), np.where(picked > 0, picked, 0.5).astype("f2")
    )


def test_decoded_operands_agree_with_what_the_simulator_touched(debug, softmax):
    recorded, checked = debug(softmax).recording, 0
    for position, instruction in enumerate(recorded.instructions):
        fields = recorded.descriptor(position).decode(instruction)
        for touch in recorded.touches_of(position):
            if "bursts" in fields and touch.space == Space.GM:
                assert (touch.runs, touch.size) == (fields["bursts"], fields["bytes"])
            elif touch.use and "dst" in fields:
                assert touch.address == fields["dst"]
                checked += 1
    assert checked > 30


@pytest.mark.parametrize(
    ("element", "dtype"), [("f16", "f2"), ("bf16", ml_dtypes.bfloat16), ("f32", "f4"), ("i8", "i1")]
)
def test_a_spelled_number_reads_back_exactly(element, dtype):
    raw = np.frombuffer(random.Random(0).randbytes(8000) + b"\xff\xff\x7f\x7f", dtype)
    texts = [elements.spell(int(word), element) for word in raw.view(f"u{raw.itemsize}")]
    with np.errstate(invalid="ignore"):
        np.testing.assert_equal(np.array(texts, float).astype(dtype).astype(float), raw.astype(float))


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("wieghts", "Did you mean weights?"),
        ("weights[8]", "outside the shape [8, 100]"),
        ("weights[1,2,3]", "too many"),
        ("weights[::2]", "neither an index"),
        ("op1[0]", "is a scalar"),
    ],
)
def test_a_bad_expression_says_why(debug, softmax, expression, words):
    debugger = debug(softmax)
    with pytest.raises(BadInput, match=re.escape(words)):
        whole(debugger, run_to(debugger, "VADDS"), expression)


def test_a_damaged_recording_is_refused_or_harmless(debug, softmax):
    chance, refused = random.Random(0), 0
    for _ in range(60):
        content = bytearray(softmax)
        for _ in range(chance.choice([1, 20])):
            content[chance.randrange(softmax.index(b'"touches"'), len(content))] = chance.choice([0, 1, 127, 128, 255])
        try:
            debugger = debug(bytes(content[: chance.choice([None] * 9 + [chance.randrange(len(content))])]))
            cursor = debugger.move(debugger.cursor(chance.randrange(400)), "step")[0]
            for symbol in debugger.stop(cursor).symbols:
                debugger.tile(cursor, symbol.name, Window(rows=2))
            debugger.breakpoint(cursor, "awatch ub:0")
        except NpuboltError:
            refused += 1
    assert 0 < refused < 60
