"""Packs the IR dumps of a compilation into frames, each of which is stored as one blob.

Neighbouring dumps differ little, so they compress far better together. Bounded frames keep one pass quick to load.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from npubolt.result import PassDump

FRAME_BYTES = 4_000_000


class Position(NamedTuple):
    pass_index: int
    frame: int
    start: int
    end: int


def pack(dumps: Mapping[int, PassDump]) -> tuple[list[bytes], list[Position]]:
    frames: list[bytearray] = []
    positions = []
    for index in sorted(dumps):
        data = dumps[index].model_dump_json().encode()
        if not frames or len(frames[-1]) + len(data) > FRAME_BYTES:
            frames.append(bytearray())
        start = len(frames[-1])
        frames[-1] += data
        positions.append(Position(index, len(frames) - 1, start, start + len(data)))
    return [bytes(frame) for frame in frames], positions


def locate(positions: Sequence[Position], pass_index: int) -> Position | None:
    """A pass that changed nothing has no dump of its own: the IR after it is the last one dumped before."""
    count = bisect_right(positions, pass_index, key=lambda position: position.pass_index)
    return positions[count - 1] if count else None


def unpack(frame: bytes, position: Position) -> PassDump:
    return PassDump.model_validate_json(frame[position.start : position.end])
