"""MLIR locations, as lines of the user's files."""

import re
from collections.abc import Mapping

from compiler.ir import syntax
from npubolt.models.result import PassDump, SourceLine

Frames = tuple[tuple[str, int], ...]
Position = tuple[str, int, int]
Positions = tuple[Position, ...]

NUMBER = r"\d{1,10}+"
"""Of a line or a column."""
_TOKEN = re.compile(rf"(?P<file>{syntax.STRING})(?::(?P<line>{NUMBER})(?::(?P<column>{NUMBER}))?)?|#[\w.$-]+|[][,]")
# The printer gives nested locations aliases, so brackets go two deep at most.
_INLINE = re.compile(rf'({syntax.STRING})| loc\((?:{syntax.STRING}|[^()"]|\((?:{syntax.STRING}|[^()"])*+\))*+\)')
DEEPEST_STACK = 32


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
        self._known: dict[str, Positions] = {}
        # An alias refers only to earlier ones, so in this order the longest chain of calls needs no recursion.
        for name, definition in aliases.items():
            if definition.startswith("loc("):
                self._known[name] = self._resolve(definition)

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
        """A call site has the callee's positions, then the caller's. A fusion has those of its first part with any."""
        found: list[Position] = []
        fusions: list[list[int]] = []  # for each that is open, how many were found before each of its parts
        for token in _TOKEN.finditer(location):
            if token["line"]:
                file, line = syntax.string(token["file"]), int(token["line"])
                if is_users(file, line):
                    found.append((file, line, int(token["column"] or 0)))
            elif token[0] == "[":
                fusions.append([len(found)])
            elif token[0] == "," and fusions:
                fusions[-1].append(len(found))
            elif token[0] == "]" and fusions:
                first, *others = fusions.pop()
                del found[next((start for start in others if start > first), len(found)) :]
            else:
                found += self._known.get(token[0], ())
        return tuple(dict.fromkeys(found))[:DEEPEST_STACK]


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
