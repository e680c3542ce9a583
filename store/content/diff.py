"""Compares texts by line, at a cost that grows no faster than they do."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rapidfuzz.distance import Indel

from npubolt.models.comparison import Change

# A pass that adds one value renumbers all that follow, and likewise blocks and aliases.
_NAMES = re.compile(r"%[\w.$-]+|\^bb\d+|#map\d*")
# An exact comparison takes a bit for each pair of lines.
EXACT_PAIRS = 400_000_000


def lines_of(text: str, *, masked: bool = False) -> list[str]:
    return (_NAMES.sub("%", text) if masked else text).split("\n") if text else []


def changes(before: Sequence[str], after: Sequence[str]) -> list[Change]:
    found = []
    old = new = 0
    for old_start, new_start, size in [*matches(before, after), (len(before), len(after), 0)]:
        if (old, new) != (old_start, new_start):
            found.append(Change(before_start=old, before_end=old_start, after_start=new, after_end=new_start))
        old, new = old_start + size, new_start + size
    return found


def matches(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Runs of equal lines: where each starts on either side, and its length."""
    numbers: dict[str, int] = {}
    old, new = ([numbers.setdefault(line, len(numbers)) for line in side] for side in (before, after))
    anchors = _anchors(old, new) if len(old) * len(new) > EXACT_PAIRS else []
    for (old_start, new_start), (old_end, new_end) in pairwise([(0, 0), *anchors, (len(old), len(new))]):
        # What is still too long is cut into as many slices on either side.
        slices = 1 + min(
            old_end - old_start, new_end - new_start, (old_end - old_start) * (new_end - new_start) // EXACT_PAIRS
        )
        cuts = [
            (old_start + (old_end - old_start) * cut // slices, new_start + (new_end - new_start) * cut // slices)
            for cut in range(slices + 1)
        ]
        for (old_from, new_from), (old_to, new_to) in pairwise(cuts):
            for block in Indel.editops(old[old_from:old_to], new[new_from:new_to]).as_matching_blocks():
                if block.size:
                    yield old_from + block.a, new_from + block.b, block.size


def _anchors(old: list[int], new: list[int]) -> list[tuple[int, int]]:
    """The longest series of lines that occur once on each side, and in the same order."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: place for place, line in enumerate(new) if old_counts[line] == new_counts[line] == 1}
    pairs = [(place, places[line]) for place, line in enumerate(old) if line in places]
    ends: list[tuple[int, int]] = []
    previous = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    series = ends[-1:]
    while series and (earlier := previous[series[-1]]):
        series.append(earlier)
    return series[::-1]
