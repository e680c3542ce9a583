"""Packs the IR dumps of a compilation into frames, each of which is stored as one blob.

Neighbouring dumps differ little, so they compress far better together. Bounded frames keep one pass quick to load.
A dump is its plain text, which can be searched in place, and then its source lines as JSON.
"""

import hashlib
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic_core import from_json

from npubolt.models.result import Pass, PassDump
from store.content import diff

FRAME_BYTES = 4_000_000


class Position(NamedTuple):
    pass_index: int
    frame: int
    start: int
    text_end: int
    end: int
    digest: str
    """Of the text, so that compilations can be compared without their dumps."""


def pack(dumps: Mapping[int, PassDump]) -> tuple[list[bytes], list[Position]]:
    frames: list[bytearray] = []
    positions = []
    for index in sorted(dumps):
        text = dumps[index].ir.encode()
        data = text + dumps[index].model_dump_json(exclude={"ir"}).encode()
        if not frames or len(frames[-1]) + len(data) > FRAME_BYTES:
            frames.append(bytearray())
        start = len(frames[-1])
        frames[-1] += data
        digest = hashlib.sha256(text).hexdigest()[:32]
        positions.append(Position(index, len(frames) - 1, start, start + len(text), start + len(data), digest))
    return [bytes(frame) for frame in frames], positions


def with_line_counts(passes: Sequence[Pass], dumps: Mapping[int, PassDump]) -> list[Pass]:
    """Counted once, here, so that listing the passes reads no dump."""
    counted = []
    before: list[str] = []
    for entry in passes:
        if entry.index in dumps:
            after = diff.lines_of(dumps[entry.index].ir, masked=True)
            kept = sum(size for _, _, size in diff.matches(before, after))
            entry = entry.model_copy(update={"added": len(after) - kept, "removed": len(before) - kept})
            before = after
        counted.append(entry)
    return counted


def locate(positions: Sequence[Position], pass_index: int) -> Position | None:
    """A pass that changed nothing has no dump of its own: the IR after it is the last one dumped before."""
    count = bisect_right(positions, pass_index, key=lambda position: position.pass_index)
    return positions[count - 1] if count else None


def unpack(frame: bytes, position: Position) -> PassDump:
    text = frame[position.start : position.text_end].decode()
    return PassDump(ir=text, **from_json(frame[position.text_end : position.end]))
