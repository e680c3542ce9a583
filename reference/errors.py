"""Why a run stops early."""

from collections.abc import Sequence

from npubolt.models.result import Finding, FindingKind, SourceLine


class Fault(Exception):
    """The program did what no program may, or reached a limit."""

    def __init__(self, kind: FindingKind, message: str) -> None:
        super().__init__(message)
        self.finding = Finding(kind=kind, message=message)

    def place(self, stack: Sequence[SourceLine]) -> None:
        """The innermost operation that has a line gives it."""
        if stack and self.finding.line is None:
            self.finding.file, self.finding.line = stack[0].file, stack[0].line
            self.finding.stack = list(stack[1:])


class Unsupported(Fault):
    """The interpreter lacks something. It says nothing of the program."""

    def __init__(self, lacks: str) -> None:
        super().__init__("unsupported", f"The reference interpreter cannot run {lacks}.")
        self.lacks = lacks
