"""gdb's words, and their answers as text."""

import re
from collections.abc import Callable
from functools import partial
from typing import get_args

from npubolt.cli.terminal import Terminal
from npubolt.debug.breakpoints import WATCHES, Breakpoint
from npubolt.debug.debugger import Debugger
from npubolt.debug.recording import Cursor
from npubolt.debug.scope import place
from npubolt.debug.tiles import Window
from npubolt.debug.views import InstructionView, Move, Stop, Symbol
from npubolt.errors import BadInput

HELP = {
    "break [FILE:]LINE": "stop where a source line starts",
    "break NAME": "stop at an instruction, such as VEXP, or an operation of the IR",
    "break finding [N]": "stop at the sanitizer's findings",
    "watch, rwatch, awatch EXPR": "stop where that memory is written, read, or either",
    "delete [N]": "remove a breakpoint, or all",
    "continue": "run to the next breakpoint, on any core",
    "next, step [N]": "go to the next line of the kernel; step also stops in the functions that it calls",
    "nexti, stepi [N]": "go to the next operation of the IR, or the next instruction",
    "reverse-continue, reverse-step, ...": "any of those, backwards",
    "finish": "run to the end of this source line",
    "start, goto STEP, core N": "go to the first instruction, to one of this core, or to another core",
    "print EXPR": "a variable, tensor or operand: powers, x[3, 0:8], op0, f16[16,32]@l1:4096",
    "x/NFU ADDRESS": "memory as N units (b, h, w, g) in a format (x, d, u, f): x/8fw ub:4096",
    "backtrace, list, disassemble": "the inlined calls, the source, and the instructions around here",
    "info WHAT": "locals, args, buffers, registers, flags, breakpoints, findings or cores",
    "quit": "leave",
}
_SHORT = {"b": "break", "c": "continue", "d": "delete", "i": "info", "l": "list", "n": "next", "p": "print"}
_SHORT |= {"s": "step", "ni": "nexti", "si": "stepi", "bt": "backtrace", "where": "backtrace", "thread": "core"}
_SHORT |= {"rc": "reverse-continue", "rn": "reverse-next", "rs": "reverse-step", "rni": "reverse-nexti"}
_SHORT |= {"rsi": "reverse-stepi", "threads": "cores", "f": "frame"}
_EXAMINE = re.compile(r"(?:/(\d{0,4})([xdufbhwg]{0,2})\s)?\s*([^/]+)")
_UNITS = {"b": 8, "h": 16, "w": 32, "g": 64}
_PRINTED = Window(rows=16, columns=8)


class Console:
    def __init__(self, debugger: Debugger, cursor: Cursor, terminal: Terminal) -> None:
        self._debugger, self._cursor, self._terminal = debugger, cursor, terminal
        self._breakpoints: dict[int, Breakpoint] = {}
        self._numbered = 0
        self._commands: dict[str, Callable[[str], None]] = {
            **{move: partial(self._move, move) for move in get_args(Move)},
            **{verb: partial(self._watch, verb) for verb in WATCHES},
            "break": self._break,
            "delete": self._delete,
            "start": lambda _: self._go(debugger.cursor(0)),
            "goto": lambda step: self._go(debugger.at_step(debugger.core(self._cursor), _number(step))),
            "core": lambda core: self._go(debugger.cursor(self._cursor.time, _number(core))),
            "frame": lambda _: self._go(self._cursor),
            "print": self._print,
            "x": self._examine,
            "backtrace": self._backtrace,
            "list": self._list,
            "disassemble": self._disassemble,
            "info": self._info,
            "help": lambda _: terminal.table([list(entry) for entry in HELP.items()]),
        }

    def greet(self) -> None:
        summary = self._debugger.summary()
        part = f"{summary.instructions:,} instructions"
        if summary.instructions < summary.total:
            last = summary.skipped + summary.instructions
            part = f"instructions {summary.skipped + 1:,} to {last:,} of {summary.total:,}"
        self._terminal.line(f"{summary.kernel}, launch {summary.launch}, program {summary.program}: {part}.", "bold")
        self._go(self._cursor)

    def execute(self, line: str) -> None:
        """Raises BadInput."""
        word, rest = re.split(r"(?=[\s/])|$", line.strip(), maxsplit=1)
        self._commands[_completed(word, list(self._commands), "command")](rest.strip())

    def _stop(self) -> Stop:
        return self._debugger.stop(self._cursor)

    def _go(self, cursor: Cursor, reason: str = "") -> None:
        self._cursor, line = cursor, self._terminal.line
        stop = self._stop()
        if reason:
            line(reason, "yellow")
        core = self._debugger.recording.header.cores[stop.core]
        line("".join(f"{at.file}:{at.line}, " for at in stop.stack[:1]) + f"{core}, in {_call(stop)}", "dim")
        for frame in stop.stack[:1]:
            line(f"{frame.line:>6} | {self._debugger.source_line(frame.file, frame.line)}")
        for frame in stop.stack[1:]:
            line(f"  called from {frame.file}:{frame.line}", "dim")
        line(f"=> {_instruction(stop.instruction)}", "cyan")
        for finding in stop.findings:
            line(f"{finding.severity} [{finding.kind}]: {finding.message}", "red")

    def _move(self, move: Move, count: str) -> None:
        cursor, reason = self._cursor, ""
        for _ in range(_number(count or "1")):
            before, (cursor, reason) = cursor, self._debugger.move(cursor, move, list(self._breakpoints.values()))
            if cursor == before:
                break
        self._go(cursor, reason)

    def _break(self, location: str, title: str = "") -> None:
        text = location or "".join(str(frame.line) for frame in self._stop().stack[:1])
        added = self._debugger.breakpoint(self._cursor, text)
        self._numbered += 1
        self._breakpoints[self._numbered] = added
        self._terminal.line(f"Breakpoint {self._numbered}: {title or added.text}, {_hits(added)}.")

    def _watch(self, verb: str, expression: str) -> None:
        if not expression:
            raise BadInput(f"Say what to watch, as in `{verb} ub:4096` or `{verb} out[3]`.")
        self._break(f"{verb} {expression}", f"{verb} {expression}")

    def _delete(self, number: str) -> None:
        if not number:
            self._breakpoints.clear()
        elif not self._breakpoints.pop(_number(number), None):
            raise BadInput(f"There is no breakpoint {number}.")

    def _print(self, expression: str, window: Window = _PRINTED) -> None:
        if expression.startswith("/"):
            raise BadInput("print takes no format. Give a type, as in x32[8]@ub:0, or use x/8xw.")
        tile = self._debugger.tile(self._cursor, expression or self._stop().suggested or "", window)
        rows = [[value + "*" * (at in row.changed) for at, value in enumerate(row.values)] for row in tile.rows]
        if not tile.shape:
            self._terminal.line(f"{expression} = {rows[0][0]}  ({tile.title})")
            return
        self._terminal.line(tile.title, "bold")
        labelled = [[f"[{row.label}]", *values] for row, values in zip(tile.rows, rows, strict=True)]
        labelled[:0] = [["", *(f"[{column}]" for column in tile.columns)]] * (len(tile.shape) > 1)
        self._terminal.table([row + [""] * (len(tile.columns) + 1 - len(row)) for row in labelled])
        notes = ["* changed."] * any(row.changed for row in tile.rows)
        notes += ["? undefined, or not recorded."] * any("?" in row.values for row in tile.rows)
        if len(tile.rows) < tile.row_count or len(tile.columns) < tile.column_count:
            notes.append("A slice shows the rest, as in " + ("x[16:, 8:]." if len(tile.shape) > 1 else "x[128:]."))
        if notes:
            self._terminal.line(" ".join(notes), "dim")

    def _examine(self, text: str) -> None:
        if not (parts := _EXAMINE.fullmatch(text)):
            raise BadInput("x takes a count, a format, a unit and an address, as in x/8fw ub:4096.")
        letters, count = parts[2] or "", int(parts[1] or 1)
        bits = next((_UNITS[letter] for letter in letters if letter in _UNITS), 32)
        kind = next((letter for letter in letters if letter not in _UNITS), "x").replace("d", "i")
        if (kind, bits) == ("f", 8):
            raise BadInput("A float has the unit h, w or g.")
        tile = self._debugger.tile(self._cursor, f"{kind}{bits}[{count}]@{parts[3]}", Window(rows=count))
        space, address = self._debugger.scope(self._cursor).address(parts[3])
        places = (place(self._debugger.recording, space, address + int(row.label) * bits // 8) for row in tile.rows)
        rows = [[f"{at}:", *row.values] for at, row in zip(places, tile.rows, strict=True)]
        self._terminal.table([row + [""] * (len(rows[0]) - len(row)) for row in rows])

    def _backtrace(self, _: str) -> None:
        stop = self._stop()
        frames = [[f"{at.file}:{at.line}", self._debugger.source_line(at.file, at.line).strip()] for at in stop.stack]
        self._terminal.table([[f"#{depth}", *frame] for depth, frame in enumerate([["IR", _call(stop)], *frames])])

    def _list(self, line: str) -> None:
        if not (stack := self._stop().stack):
            raise BadInput("This instruction belongs to no source line.")
        middle = _number(line) if line else stack[0].line
        for number in range(max(1, middle - 5), min(middle + 5, len(self._debugger.lines(stack[0].file)) + 1)):
            text = self._debugger.source_line(stack[0].file, number)
            self._terminal.line(f"{number:>6} {'>' if number == stack[0].line else '|'} {text}")

    def _disassemble(self, _: str) -> None:
        stop = self._stop()
        for each in stop.listing:
            if abs(each.step - stop.instruction.step) <= 8:
                self._terminal.line(f"{'=>' if each == stop.instruction else '  '} {_instruction(each)}")

    def _info(self, topic: str) -> None:
        stop, summary = self._stop(), self._debugger.summary()

        def symbols(*kinds: str) -> list[list[str]]:
            return [[each.name, each.text, each.note] for each in stop.symbols if each.kind in kinds]

        tables = {
            "locals": symbols("variable", "operand", "access"),
            "args": symbols("tensor") + [[name, value, ""] for name, value in summary.scalars.items()],
            "buffers": symbols("buffer"),
            "registers": [list(entry) for entry in stop.registers.items()],
            "flags": [[flag] for flag in stop.flags],
            "breakpoints": [[str(number), each.text, _hits(each)] for number, each in self._breakpoints.items()],
            "findings": [
                [str(number), each.finding.kind, f"{each.finding.file}:{each.finding.line}", each.finding.message]
                for number, each in enumerate(summary.findings, 1)
            ],
            "cores": [["*" * (core == stop.core), str(core), name] for core, name in enumerate(summary.cores)],
        }
        self._terminal.table(tables[_completed(topic, list(tables), "topic")] or [["None."]])


def _completed(word: str, choices: list[str], what: str) -> str:
    """As in gdb, the start of a word will do."""
    if (whole := _SHORT.get(word, word)) in choices:
        return whole
    if len(matching := [choice for choice in choices if choice.startswith(word)]) != 1:
        raise BadInput(f"{word!r} is not one {what}. Choose from: {', '.join(matching or choices)}.")
    return matching[0]


def _number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise BadInput(f"This takes a number, not {text!r}.")
    return int(text)


def _hits(each: Breakpoint) -> str:
    return "1 hit" if len(each.hits) == 1 else f"{len(each.hits):,} hits"


def _call(stop: Stop) -> str:
    operands: list[Symbol] = [each for each in stop.symbols if each.kind == "operand"]
    return stop.operation + (f"({', '.join(each.text for each in operands)})" if operands else "")


def _instruction(each: InstructionView) -> str:
    operands = " ".join(f"{name}={value}" for name, value in each.operands.items())
    return f"{each.step} {each.name} [{each.pipe}] {operands}".rstrip()
