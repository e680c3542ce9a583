import numpy as np
import pytest

from npubolt.errors import BadInput
from npubolt.formats import recording as encoding
from simulator import recording
from tests.debugger.steps import line_of, run_to, values

LOAD, TOP, SHIFT, EXP, STORE = map(line_of, ("values = tl.load", "top =", "values - top", "powers =", "(weights +"))


@pytest.fixture(scope="module")
def debugger(debug, softmax):
    return debug(softmax)


def walk(debugger, move, count, cursor=None):
    cursors = [cursor or debugger.cursor(0)]
    for _ in range(count):
        cursors.append(debugger.move(cursors[-1], move)[0])
    return cursors[1:]


def lines(debugger, cursors):
    return [[frame.line for frame in debugger.stop(cursor).stack] for cursor in cursors]


def test_step_enters_inlined_calls_and_next_does_not(debugger):
    assert lines(debugger, walk(debugger, "step", 6)) == [[LOAD], [TOP, EXP], [SHIFT, EXP], [EXP], [STORE], [LOAD]]
    assert [stack[-1] for stack in lines(debugger, walk(debugger, "next", 4))] == [LOAD, EXP, STORE, LOAD]


@pytest.mark.parametrize("move", ["next", "step", "nexti", "stepi"])
def test_going_back_visits_the_same_stops(debugger, move):
    *earlier, last = walk(debugger, move, 10)
    assert len(set(earlier)) == 9
    assert walk(debugger, f"reverse-{move}", 9, last) == earlier[::-1]


@pytest.mark.parametrize("text", [str(EXP), f"kernels.py:{TOP}", "vexp", "VEXP.f32", "vdiv_vs", "watch weights"])
def test_a_breakpoint_is_hit_once_a_row(debugger, text):
    assert len(debugger.breakpoint(debugger.cursor(0), text).hits) == 4


def test_a_watch_is_exact(debugger):
    stop = debugger.stop(run_to(debugger, "watch weights[5, 99]"))
    assert stop.instruction.operands["dst"] == "weights+2000"
    start = debugger.cursor(0)
    assert not debugger.breakpoint(start, "watch weights[4]").hits
    assert not debugger.breakpoint(start, "watch scores").hits
    assert len(debugger.breakpoint(start, "rwatch scores[2:6, 7]").hits) == 2


def test_a_watch_keeps_the_meaning_that_its_name_had(debugger):
    given = debugger.breakpoint(run_to(debugger, "VEXP"), "watch out0")
    assert debugger.breakpoint(debugger.cursor(0), given.text) == given


def test_a_stop_has_the_masks_flags_and_scalars(debugger, scores):
    stop = debugger.stop(run_to(debugger, "VADDS"))
    assert stop.registers["MASK"] == "128 elements" and "count mode" in stop.registers["CTRL"]
    (scalar,) = (each.text for each in stop.symbols if not each.is_tile)
    assert np.float32(scalar) == np.float32(stop.instruction.operands["scalar"]) == -scores[1].max()
    after = debugger.stop(run_to(debugger, "SET.FLAG.IMM"))
    assert "{from} -> {to} event {event}".format_map(after.instruction.operands) in after.flags
    assert not debugger.stop(debugger.move(debugger.cursor(0), "continue")[0]).flags


@pytest.mark.parametrize(
    ("text", "words"),
    [("1", "Try line"), ("other.py:3", "kernels.py"), ("VLN", "no instruction"), ("finding", "no finding")],
)
def test_a_breakpoint_that_can_never_stop_is_refused(debugger, text, words):
    with pytest.raises(BadInput, match=words):
        debugger.breakpoint(debugger.cursor(0), text)


@pytest.mark.parametrize(("limit", "most"), [("MOST_INSTRUCTIONS", 100), ("MOST_DATA_BYTES", 75_000)])
def test_a_long_program_keeps_its_start_or_the_part_asked_for(
    debugger, debug, record, scores, monkeypatch, limit, most
):
    last = run_to(debugger, "VEXP", debugger.cursor(len(debugger.recording.instructions) - 1), "reverse-continue")
    step = debugger.stop(last).instruction.step
    monkeypatch.setattr(encoding, limit, most)
    monkeypatch.setattr(recording, "_LEAD", 20)
    start, part = (
        debug(record("softmax", 2, scores, np.zeros_like(scores), program=1, step=each)) for each in (None, step)
    )
    assert start.summary().skipped == 0 < start.summary().instructions < step < start.summary().total
    assert 0 < part.summary().skipped < step - 20
    for expression in ("powers", "f32[512]@ub:0", "weights"):
        np.testing.assert_equal(values(part, part.at_step(0, step), expression), values(debugger, last, expression))


def test_the_grid_must_have_the_program(record, scores):
    with pytest.raises(ValueError, match="no program 2"):
        record("softmax", 2, scores, np.zeros_like(scores), program=2)
