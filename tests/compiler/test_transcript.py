from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from compiler.capture.history import History
from compiler.capture.transcript import Transcript

OUTPUT = (Path(__file__).parent / "output" / "three_passes.txt").read_bytes()


def read(*pieces, completed=True, history=None):
    history = history or History()
    transcript = Transcript(history, scrub=str)
    for piece in pieces:
        transcript.feed(piece)
    return history, transcript.close(completed), transcript


def outline(history):
    return [(each.name, each.changed) for each in history.passes]


def test_dumps_and_messages_are_separated():
    history, messages, _ = read(b"before\n", OUTPUT.replace(b"\n\n//", b"\n\nbetween\n//", 1), b"after")
    assert outline(history) == [("symbol-dce", True), ("cse", True), ("canonicalize", False)]
    assert [dump.ir.count("arith.addi") for dump in history.dumps.values()] == [2, 1]
    assert messages == "before\nbetween\nafter\n"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, len(OUTPUT)), max_size=40))
def test_it_makes_no_difference_where_reads_end(cuts):
    edges = [0, *sorted(cuts), len(OUTPUT)]
    history, messages, _ = read(*(OUTPUT[edges[at] : edges[at + 1]] for at in range(len(edges) - 1)))
    whole = read(OUTPUT)[0]
    assert (history.passes, history.dumps, messages) == (whole.passes, whole.dumps, "")


def test_half_a_dump_is_not_kept():
    history, messages, _ = read(OUTPUT[: OUTPUT.rindex(b"arith.muli")], completed=False)
    assert list(history.dumps) == [0, 1] and not messages


def test_announced_passes_without_a_dump_are_unchanged():
    first = OUTPUT[: OUTPUT.index(b"// -----", 1)]
    adaptor = b"[PassID] mlir::detail::OpToOpPassAdaptor/module/0\n"
    pieces = [b"[PassID] symbol-dce/module/0\n", first, adaptor, b"[PassID] cse/f/0\n[PassID] inline/module/0\n"]
    assert outline(read(*pieces)[0]) == [("symbol-dce", True), ("cse", False), ("inline", False)]
    assert read(*pieces, completed=False)[2].running == "inline"


def test_outer_pass_is_running_again_after_those_that_it_ran():
    headings = [("Before", "inline"), ("Before", "cse"), ("After", "cse")]
    text = "".join(f"// -----// IR Dump {when} X ({name}) //----- //\nmodule {{...}}\n\n" for when, name in headings)
    assert read(text.encode(), completed=False)[2].running == "inline"


def test_dumps_past_the_limit_say_that_they_were_not_kept():
    history = read(OUTPUT, history=History(kept_bytes=200))[0]
    assert "arith.muli" in history.dumps[0].ir and "Not kept" in history.dumps[1].ir
    assert history.dropped == 1 and history.passes[1].changed


def test_flood_of_messages_keeps_both_ends():
    messages = read(b"first\n", b"warning: again\n" * 200_000, b"last\n")[1]
    assert len(messages) <= 1_000_000 and messages.startswith("first") and messages.endswith("last\n")


def test_outline_adds_nothing_after_the_point_where_a_run_stopped():
    history = History()
    history.record("b", "module {\n}")
    history.complete(0, "hivm", [("a", False), ("b", True), ("c", False), ("d", True)], finished=False)
    assert [(each.name, each.changed) for each in history.passes] == [("a", False), ("b", True)]
    assert list(history.dumps) == [1]
