"""The bracket and string structure that all MLIR attributes, types and locations share."""

import re
from collections.abc import Iterator

# The closing quote is optional so that an unclosed string is scanned once, not from each of its quotes.
STRING = r'"(?:[^"\\\n]|\\.)*+"?+'
# Arrows and the `>=` of integer sets hold a '>' that closes nothing.
_TOKEN = re.compile(STRING + r"|->| [<>]= |[][(){}<>,]")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_OPENERS = frozenset("([{<")
_CLOSERS = frozenset(")]}>")


class ParseError(ValueError):
    """The text is not generic-form MLIR."""


def _tokens(text: str, start: int) -> Iterator[tuple[re.Match[str], int]]:
    """Each token with the bracket depth after it."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in _OPENERS) - (token[0] in _CLOSERS)
        yield token, depth


def bracketed(text: str, start: int) -> tuple[str, int]:
    """What stands inside the bracket that opens at `start`, and the position after it closes."""
    if text[start : start + 1] in _OPENERS:
        for token, depth in _tokens(text, start):
            if depth == 0:
                return text[start + 1 : token.start()], token.end()
    raise ParseError(f"expected balanced brackets: {text[start : start + 80]!r}")


def split(text: str) -> list[str]:
    """The items of a comma-separated list."""
    items = []
    start = 0
    for token, depth in _tokens(text, 0):
        if depth == 0 and token[0] == ",":
            items.append(text[start : token.start()].strip())
            start = token.end()
    last = text[start:].strip()
    return [*items, last] if last else items


def string_bytes(literal: str) -> bytes:
    """The value of a quoted string."""

    def unescape(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        return bytes.fromhex(code.decode()) if len(code) == 2 else {b"n": b"\n", b"t": b"\t"}.get(code, code)

    return _ESCAPE.sub(unescape, literal[1:-1].encode())


def string(literal: str) -> str:
    return string_bytes(literal).decode(errors="replace")


def blank_strings(text: str) -> str:
    """With spaces inside each string, so that a search finds only code, and at its own position."""
    return re.sub(STRING, lambda literal: f'"{" " * (len(literal[0]) - 2)}"'[: len(literal[0])], text)


def symbol(reference: str) -> str:
    """The name in `@name` or `@"name"`."""
    name = reference.removeprefix("@")
    return string(name) if name.startswith('"') else name


def dictionary(body: str) -> dict[str, str]:
    """The entries inside `{...}`, with their values as text. A unit attribute's value is empty."""
    return {name: value for name, _, value in (entry.partition(" = ") for entry in split(body))}


def integer(attribute: str) -> int:
    """The value of `5 : i32`, `true` or `false`."""
    literal = attribute.partition(" : ")[0]
    return int(literal == "true") if literal in ("true", "false") else int(literal, 0)


def integers(attribute: str) -> list[int]:
    """The values of `array<i64: 1, 2>`."""
    return [int(item) for item in split(attribute[:-1].partition(":")[2])]


def enumerator(attribute: str) -> str:
    """The `PIPE_V` of `#hivm.pipe<PIPE_V>`."""
    return attribute[attribute.index("<") + 1 : -1]
