"""Separates what an MLIR tool prints into passes, their dumps, and everything else."""

import re
from collections.abc import Callable

from compiler.capture.history import History

_MARK = re.compile(
    rb"\n(?:// -----// IR Dump (?P<when>Before|After) (?P<title>\S+)(?P<failed> Failed)? \((?P<name>[\w.-]*)\)[^\n]*"
    rb"|\[PassID\] (?P<announced>[^/\n]*)/[^\n]*)(?=\n)"
)
# From the module's closing brace: the aliases of its locations, and its resources.
_MODULE_END = re.compile(rb"\n\}[^\n]*\n(?:#[^\n]*\n)*(?:\n\{-#.*?\n#-\}\n)?", re.DOTALL)
_LOG_BYTES = 1_000_000
ENDED = "ended"
"""Where dumps come only before passes, this name in place of a pass's says that a stage has ended."""


def heading(when: str, name: str) -> str:
    """What a tool prints before a dump."""
    return f"// -----// IR Dump {when} {name} ({name}) //----- //\n"


class Transcript:
    """Takes the output in pieces as it comes, so that only the dump at hand is ever held whole."""

    def __init__(self, history: History, scrub: Callable[[str], str], *, only_before: bool = False) -> None:
        self._only_before = only_before
        self.pending = bytearray(b"\n")
        self._history = history
        self._scrub = scrub
        self._mark: dict[str, bytes | None] = {}
        self._previous = bytearray()
        self._log = bytearray()
        self._announced: str | None = None  # by --print-pass-id; it gets a dump only if it changes the IR
        self._uncredited: str | None = None
        self._unfinished: list[str] = []  # with a dump before them and none after, outermost first

    @property
    def running(self) -> str | None:
        """The pass that has begun and not ended, if the tool says when they begin."""
        return self._unfinished[-1] if self._unfinished else self._announced

    def feed(self, data: bytes) -> None:
        searched = max(self.pending.rfind(b"\n"), 0)
        self.pending += data
        start = 0
        for mark in list(_MARK.finditer(self.pending, searched)):
            self._finish_section(self.pending[start : mark.start() + 1])
            self._mark, start = mark.groupdict(), mark.end()
        del self.pending[:start]

    def close(self, completed: bool) -> str:
        """Returns the tool's messages."""
        self._finish_section(self.pending)
        if completed and self._announced:
            self._history.record(self._announced)
        return self._scrub(self._log.decode(errors="replace"))

    def _finish_section(self, section: bytearray) -> None:
        mark = self._mark
        name = (mark.get("name") or mark.get("title") or mark.get("announced") or b"").decode(errors="replace")
        end = _MODULE_END.search(section) if mark.get("when") else None
        if mark.get("when") == b"Before" and self._only_before:
            self._begin_next(name, section[1 : end.end()] if end else None)
        elif mark.get("when") == b"Before":
            if self._unfinished and end and section[1 : end.end()] != self._previous:
                self._credit(self._unfinished[-1], section[1 : end.end()])
            self._unfinished.append(name)
        elif mark.get("when") == b"After":
            del self._unfinished[-1:]
            self._finish_pass(name, section[1 : end.end()] if end else None, failed=bool(mark["failed"]))
        elif mark:
            if self._announced:
                self._history.record(self._announced)
            self._announced = None if name.endswith("OpToOpPassAdaptor") else name
        if end or mark.get("when") != b"After":  # what else remains is half a dump
            self._keep_messages(section[end.end() :] if end else section)

    def _begin_next(self, name: str, module: bytearray | None) -> None:
        if self._unfinished and module:
            self._credit(self._unfinished.pop(), module)
        if name == ENDED:
            self._history.stage = "linalg"
        else:
            self._unfinished.append(name)

    def _credit(self, outer: str, module: bytearray) -> None:
        """A pass that starts others has done its own work by then, which would otherwise count as theirs."""
        if b'"builtin.module"' in module:  # not valid until the next has cleaned up
            self._uncredited = outer
        else:
            self._finish_pass(outer, module, failed=False)

    def _finish_pass(self, name: str, module: bytearray | None, failed: bool) -> None:
        if outer := self._uncredited:
            self._uncredited = None
            self._finish_pass(outer, module, failed=False)
        if self._announced and self._announced != name:  # the last of a pipeline that this pass ran
            self._history.record(self._announced)
        self._announced = None
        if module is None or module == self._previous:
            self._history.record(name, failed=failed)
        else:
            self._previous = module
            self._history.record(name, self._scrub(module.decode(errors="replace")), failed=failed)

    def _keep_messages(self, text: bytearray) -> None:
        if text := text.strip(b"\n"):
            self._log += text + b"\n"
            # Warnings can be endless. The last error comes at the end.
            del self._log[_LOG_BYTES // 2 : -_LOG_BYTES // 2]
