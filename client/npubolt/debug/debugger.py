"""Answers a user's questions about a recording. It keeps no state, so one serves many people."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cache

from npubolt.debug import breakpoints, elements, tiles
from npubolt.debug.breakpoints import Breakpoint
from npubolt.debug.recording import Cursor, Recording
from npubolt.debug.registers import spell_flags, spell_registers
from npubolt.debug.scope import ADDRESS_MASK, Scope, element_types, place
from npubolt.debug.views import InstructionView, Move, RecordedFinding, RecordingSummary, Stop, TileRow, TileView
from npubolt.errors import BadInput
from npubolt.formats.recording import OperandField, Space

LONGEST_EXPRESSION = 300
_WATCH = re.compile(r"([ra]?watch)\s+(.+?)(?: at (\d{1,9})/(\d))?")
_LISTED = 40


class Debugger:
    def __init__(self, content: bytes, read_source: Callable[[str], str]) -> None:
        """`read_source` gives the text of one of the job's files, or nothing."""
        self.recording = Recording(content)
        self.lines = cache(lambda file: re.split(r"\r\n?|\n", read_source(file).removeprefix("\ufeff")))

    def source_line(self, file: str, line: int) -> str:
        return "".join(self.lines(file)[line - 1 : line])[:500]

    def summary(self) -> RecordingSummary:
        header = self.recording.header
        findings = [
            RecordedFinding(finding=each, at=self.recording.position_of_finding(each)) for each in header.findings
        ]
        return RecordingSummary.model_validate(dict(header) | {"findings": findings})

    def cursor(self, at: int, core: int | None = None) -> Cursor:
        """On another core, time stands still, unless that core has yet to start."""
        recording = self.recording
        if not 0 <= at < len(recording.instructions):
            raise BadInput(f"The recording has the positions 0 to {len(recording.instructions) - 1}.")
        if core is None:
            return Cursor(at, at)
        if not 0 <= core < len(recording.threads):
            raise BadInput(f"The program's cores are numbered 0 to {len(recording.threads) - 1}.")
        if not (positions := recording.threads[core].positions):
            raise BadInput(f"The recording has no instruction of the {recording.header.cores[core]}.")
        own = positions[max(0, bisect_right(positions, at) - 1)]
        return Cursor(max(at, own), own)

    def at_step(self, core: int, step: int) -> Cursor:
        if (position := self.recording.position_of(core, step)) is None:
            raise BadInput(f"The recording lacks step {step} of core {core}.")
        return Cursor(position, position)

    def core(self, cursor: Cursor) -> int:
        return self.recording.instructions[cursor.own].core

    def breakpoint(self, cursor: Cursor, text: str) -> Breakpoint:
        if watch := _WATCH.fullmatch(text := _checked(text)):
            # Names mean other memory elsewhere, so the text keeps where it was given.
            cursor = self.cursor(int(watch[3]), int(watch[4])) if watch[3] else cursor
            if (tile := self.scope(cursor).evaluate(watch[2]).tile) is None:
                raise BadInput(f"{watch[2]} is a scalar, which is not in memory.")
            hits = breakpoints.on_memory(self.recording, watch[1], tile, self.core(cursor))
            return Breakpoint(f"{watch[1]} {watch[2]} at {cursor.time}/{self.core(cursor)}", hits)
        stack = self.recording.operation(cursor.own).site.stack
        return breakpoints.at_location(self.recording, text, stack[0].file if stack else None)

    def move(self, cursor: Cursor, move: Move, wanted: Sequence[Breakpoint] = ()) -> tuple[Cursor, str]:
        """Where it ends, and why if that is not plain. Only `continue` leaves the core, or heeds breakpoints."""
        backwards, verb = move.startswith("reverse-"), move.removeprefix("reverse-")
        edge = "start" if backwards else "end"
        if verb == "continue":
            hits = [(hit, each) for each in wanted if (hit := _beyond(each.hits, cursor.time, backwards)) is not None]
            if not hits:
                return self.cursor(
                    0 if backwards else len(self.recording.instructions) - 1
                ), f"The {edge} of the recording."
            position, first = (max if backwards else min)(hits, key=lambda pair: pair[0])
            return self.cursor(position), f"Stopped by {re.sub(r' at [0-9/]+$', '', first.text)}."
        thread = self.recording.thread(cursor.own)
        index = thread.visit_index(cursor.own)
        if verb == "finish":
            return self.cursor(max(cursor.own, thread.visits[index].last.last if index >= 0 else 0)), ""
        if verb == "stepi":
            stops = thread.positions
        elif verb == "nexti":
            stops = [operation.first for operation in thread.operations]
        else:
            depth = 1 if verb == "next" else None
            paths = [(), *(visit.path[:depth] for visit in thread.visits)]
            stops = [
                visit.first for visit, one, two in zip(thread.visits, paths, paths[1:], strict=False) if one != two
            ]
        if (found := _beyond(stops, cursor.own, backwards)) is None:
            return self.cursor(thread.positions[0 if backwards else -1]), f"The {edge} of this core's instructions."
        return self.cursor(found), ""

    def scope(self, cursor: Cursor) -> Scope:
        return Scope(self.recording, cursor, self.source_line)

    def stop(self, cursor: Cursor, reason: str = "") -> Stop:
        recording, scope = self.recording, self.scope(cursor)
        registers, positions = recording.registers(cursor.own), recording.thread(cursor.own).positions
        index = bisect_left(positions, cursor.own)
        return Stop(
            at=cursor.time,
            core=self.core(cursor),
            reason=reason,
            stack=scope.operation.site.stack,
            operation=scope.operation.site.operation,
            instruction=self._instruction(cursor.own),
            listing=list(map(self._instruction, positions[max(0, index - _LISTED) : index + _LISTED])),
            registers=spell_registers(registers),
            flags=spell_flags(registers, recording.header.pipes),
            symbols=[binding.symbol for binding in scope.bindings.values()],
            suggested=scope.suggested(),
            findings=[each for each in recording.header.findings if recording.position_of_finding(each) == cursor.own],
        )

    def tile(self, cursor: Cursor, expression: str, window: tiles.Window) -> TileView:
        """Marks what the present operation has changed so far; in a variable, what the one that computed it did."""
        scope = self.scope(cursor)
        symbol, tile, origin = scope.evaluate(_checked(expression))
        if tile is None:
            row = TileRow(label="0", values=[symbol.text], changed=[])
            return TileView(title=symbol.note, shape=[], row_count=1, column_count=1, columns=[0], rows=[row])
        times = (origin.first - 1, origin.last_write) if origin else (scope.operation.first - 1, cursor.time)
        title = symbol.text + (f", as {symbol.note} left it" if origin else f", {symbol.note}" * bool(symbol.note))
        return tiles.view(self.recording, tile, self.core(cursor), times, window, title)

    def _instruction(self, position: int) -> InstructionView:
        recording = self.recording
        descriptor, instruction = recording.descriptor(position), recording.instructions[position]
        element = element_types(recording, position)[0]
        return InstructionView(
            at=position,
            step=instruction.step,
            name=descriptor.name,
            pipe=descriptor.pipe,
            operands={each.name: self._spell(each, each.value(instruction), element) for each in descriptor.fields},
            line=next(iter(recording.header.sites[instruction.site].stack), None),
        )

    def _spell(self, field: OperandField, value: int, element: str) -> str:
        match field.notation:
            case "global":
                return place(self.recording, Space.GM, value & ADDRESS_MASK)
            case "pipe":
                return self.recording.header.pipes.get(value, str(value))
            case "element":
                return elements.spell(value, element)
        return hex(value) if field.notation == "hex" or value >= 2**32 else str(value)


def _beyond(positions: Sequence[int], position: int, backwards: bool) -> int | None:
    index = bisect_left(positions, position) - 1 if backwards else bisect_right(positions, position)
    return positions[index] if 0 <= index < len(positions) else None


def _checked(text: str) -> str:
    if len(text) > LONGEST_EXPRESSION:
        raise BadInput(f"An expression has at most {LONGEST_EXPRESSION} characters.")
    return text.strip()
