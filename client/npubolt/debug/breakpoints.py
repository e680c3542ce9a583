"""Where `continue` stops. The whole run is known, so a breakpoint is the list of the positions that hit it."""

import re
from bisect import bisect_left
from itertools import accumulate
from typing import NamedTuple

from npubolt.debug.recording import Path, Recording
from npubolt.debug.tiles import Tile
from npubolt.errors import BadInput
from npubolt.formats.recorded_memory import memory_of
from npubolt.formats.recording import Use
from npubolt.models.result import SourceLine

WATCHES = {"watch": (Use.WRITE, Use.ATOMIC), "rwatch": (Use.READ, Use.ATOMIC), "awatch": tuple(Use)}
_LINE = re.compile(r"(?:(.+):)?(\d{1,9})")
_FINDING = re.compile(r"finding(?:\s+(\d{1,9}))?")


class Breakpoint(NamedTuple):
    text: str
    """Means the same at any position."""
    hits: list[int]
    line: SourceLine | None = None


def at_location(recording: Recording, text: str, present_file: str | None) -> Breakpoint:
    if parts := _LINE.fullmatch(text):
        return _at_line(recording, parts[1] or present_file or "", int(parts[2]))
    if parts := _FINDING.fullmatch(text):
        findings = recording.header.findings
        chosen = findings[int(parts[1]) - 1 : int(parts[1])] if parts[1] else findings
        if not (hits := {each for each in map(recording.position_of_finding, chosen) if each is not None}):
            raise BadInput(f"The recorded instructions have no {text}.")
        return Breakpoint(text, sorted(hits))
    wanted = f"{text.upper()}."
    descriptors = enumerate(recording.header.descriptors)
    named = {index for index, each in descriptors if f"{each.name.upper()}.".startswith(wanted)}
    found = [position for position, each in enumerate(recording.instructions) if each.descriptor in named]
    operations = (each for thread in recording.threads for each in thread.operations)
    found = found or sorted(each.first for each in operations if text and text.lower() in each.site.operation.lower())
    if not found:
        raise BadInput(f"{text!r} is no line, and no instruction or operation of the recording, such as VEXP or MAD.")
    return Breakpoint(text, found)


def on_memory(recording: Recording, verb: str, tile: Tile, core: int) -> list[int]:
    ranges = tile.ranges()
    if not ranges:
        raise BadInput("That has no elements to watch.")
    starts, ends = [start for start, _ in ranges], list(accumulate((end for _, end in ranges), max))
    watched, uses = memory_of(tile.space, core), WATCHES[verb]

    def meets(start: int, end: int) -> bool:
        before = bisect_left(starts, end)
        return before > 0 and ends[before - 1] > start

    return [
        position
        for position in range(len(recording.instructions))
        if any(
            touch.use in uses
            and memory_of(touch.space, touch.core) == watched
            and meets(touch.address, touch.end)
            and any(meets(start, start + touch.size) for start in touch.starts())
            for touch in recording.touches_of(position)
        )
    ]


def _at_line(recording: Recording, file: str, line: int) -> Breakpoint:
    paths = {visit.path for thread in recording.threads for visit in thread.visits}
    frames = {frame for path in paths for frame in path}
    files = sorted({name for name, _ in frames})
    if file not in files:
        if len(matching := [name for name in files if name.endswith(f"/{file}") or not file]) != 1:
            raise BadInput(f"Name one of the files that the recording has lines of: {', '.join(files) or 'none'}.")
        file = matching[0]
    frame, hits = (file, line), []
    if frame not in frames:
        lines = sorted(sorted((each for name, each in frames if name == file), key=lambda each: abs(each - line))[:8])
        raise BadInput(f"No recorded instruction belongs to {file}:{line}. Try line {', '.join(map(str, lines))}.")
    for thread in recording.threads:
        before: Path = ()
        for visit in thread.visits:
            depth = visit.path.index(frame) + 1 if frame in visit.path else 0
            if before[:depth] != visit.path[:depth]:
                hits.append(visit.first)
            before = visit.path
    return Breakpoint(f"{file}:{line}", sorted(hits), SourceLine(file=file, line=line))
