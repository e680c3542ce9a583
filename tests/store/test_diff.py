from hypothesis import given, settings
from hypothesis import strategies as st

from npubolt.cli.passes import unified
from npubolt.models.comparison import Diff
from npubolt.models.result import PassDump
from store.content import diff

LINES = st.lists(st.sampled_from([*"abcdefghijkl", "}", "}"]), max_size=40)
quick = settings(max_examples=150, derandomize=True, deadline=None)


def applied(before, after, changes):
    lines = list(before)
    for change in reversed(changes):
        lines[change.before_start : change.before_end] = after[change.after_start : change.after_end]
    return lines


@quick
@given(LINES, LINES, st.sampled_from([1, 20, diff.EXACT_PAIRS]))
def test_the_changes_turn_one_text_into_the_other_however_it_is_cut(before, after, exact_pairs):
    usual, diff.EXACT_PAIRS = diff.EXACT_PAIRS, exact_pairs
    try:
        assert applied(before, after, diff.changes(before, after)) == after
    finally:
        diff.EXACT_PAIRS = usual


@quick
@given(LINES, LINES)
def test_the_unified_form_is_a_patch(before, after):
    sides = [PassDump(ir="\n".join(lines), sources=[], lines=[]) for lines in (before, after)]
    patched, position = [], 0
    for line in unified(Diff(before=sides[0], after=sides[1], changes=diff.changes(before, after))):
        if line.startswith("@@"):
            start, size = map(int, line.split()[1][1:].split(","))
            patched += before[position : start - bool(size)]
            position = start - bool(size)
            continue
        if line[0] != "+":
            assert before[position] == line[1:]
            position += 1
        if line[0] != "-":
            patched.append(line[1:])
    assert patched + before[position:] == after


def test_masking_hides_renumbering_and_keeps_the_edit():
    def module(first):
        return "\n".join(f"%{first + n + 1} = op{n % 7} %{first + n} : f{n}" for n in range(30_000))

    before, after = module(0), "%0 = new\n" + module(1)
    (change,) = diff.changes(diff.lines_of(before, masked=True), diff.lines_of(after, masked=True))
    assert (change.before_end, change.after_start, change.after_end) == (0, 0, 1)
