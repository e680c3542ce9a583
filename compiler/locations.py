"""MLIR locations, as lines of the user's files."""

import re
from collections.abc import Mapping

from compiler.ir import syntax
from npubolt.result import PassDump, SourceLine

Frames = tuple[tuple[str, int], ...]
Positions = tuple[tuple[str, int, int], ...]

_FILE = re.compile(rf"({syntax.STRING}):(\d+)(?::(\d+))?")
_NAMED = re.compile(rf"{syntax.STRING}\((.*)\)")
_CALLSITE_TOKEN = re.compile(rf"{syntax.STRING}|[()]| at ")
# The printer gives nested locations aliases, so brackets go two deep at most.
_INLINE = re.compile(rf'({syntax.STRING})| loc\((?:{syntax.STRING}|[^()"]|\((?:{syntax.STRING}|[^()"])*\))*\)')
_DEEPEST_STACK = 32


def is_users(file: str, line: int) -> bool:
    """Whether this is a line of the job: not of a library such as Triton's own, and not a whole module's line 0."""
    return line > 0 and not file.startswith(("/", "<"))


def quoted(text: str) -> str:
    """A string as MLIR prints it."""
    escaped = (chr(byte) if 32 <= byte < 127 and byte != ord('"') else f"\\{byte:02X}" for byte in text.encode())
    return '"' + "".join(part * 2 if part == "\\" else part for part in escaped) + '"'


class Locations:
    """Resolves the locations of one module, given its aliases: `{"#loc3": 'loc("add.py":7:4)'}`."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._known: dict[str, Positions] = {}

    def stack(self, location: str) -> list[SourceLine]:
        """For what stands inside `loc(...)`: its source line, then the calls that it was inlined into."""
        return [SourceLine(file=file, line=line) for file, line in self.frames(location)]

    def frames(self, location: str) -> Frames:
        return tuple(dict.fromkeys((file, line) for file, line, _ in self.positions(location)))

    def positions(self, location: str) -> Positions:
        """Like `frames`, with columns."""
        if location not in self._known:
            self._known[location] = self._resolve(location)
        return self._known[location]

    def _resolve(self, location: str) -> Positions:
        if location in self._aliases:
            return self.positions(self._aliases[location][len("loc(") : -1])
        if position := _FILE.match(location):
            file, line = syntax.string(position[1]), int(position[2])
            return ((file, line, int(position[3] or 0)),) if is_users(file, line) else ()
        if named := _NAMED.fullmatch(location):
            return self.positions(named[1])
        if location.startswith("callsite("):
            callee, caller = _callsite(location)
            return tuple(dict.fromkeys(self.positions(callee) + self.positions(caller)))[:_DEEPEST_STACK]
        if location.startswith("fused"):
            start = syntax.bracketed(location, len("fused"))[1] if location.startswith("fused<") else len("fused")
            return next(filter(None, map(self.positions, syntax.split(location[start + 1 : -1]))), ())
        return ()


def _callsite(location: str) -> tuple[str, str]:
    depth = 0
    for token in _CALLSITE_TOKEN.finditer(location):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 1 and token[0] == " at ":
            return location[len("callsite(") : token.start()], location[token.end() : -1]
    return "", ""


def annotate(module: str) -> PassDump:
    """Moves the locations out of a module that a tool printed, into a table beside its text."""
    aliases = {}
    text = []
    for line in module.rstrip("\n").split("\n"):
        if line.startswith("#loc"):
            name, _, aliases[name] = line.partition(" = ")
        else:
            text.append(line)

    locations = Locations(aliases)
    sources: dict[tuple[str, int], int] = {}
    stacks: dict[str, list[int]] = {}
    lines: list[list[int]] = []
    # An operation with regions has its location after its last brace, so go backwards and remember it by indentation.
    closing: dict[int, list[int]] = {}
    below = ""
    for number in range(len(text) - 1, -1, -1):
        line = text[number]
        head, found, location = line.rpartition(" loc(#")
        if found and location[:-1].isalnum() and location[-1] == ")":
            if (stack := stacks.get(location)) is None:
                frames = locations.frames(f"#{location[:-1]}")
                stack = stacks[location] = [sources.setdefault(frame, len(sources)) for frame in frames]
            line = head
            closing[len(line) - len(line.lstrip())] = stack
        elif line.endswith("{"):
            stack = closing.get(len(line) - len(line.lstrip()), [])
        else:  # linalg.reduce and linalg.map open their region on a line of its own
            stack = lines[-1] if below.lstrip().startswith("(") else []
        below = text[number] = _INLINE.sub(r"\1", line) if " loc(" in line else line
        lines.append(stack)
    return PassDump.model_construct(
        ir="\n".join(text), sources=[SourceLine(file=file, line=line) for file, line in sources], lines=lines[::-1]
    )
