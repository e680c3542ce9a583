from collections.abc import Sequence

from npubolt.models.result import Finding, SourceLine


class Unsupported(Exception):
    """The kernel compiled, but the simulator cannot run it."""

    def __init__(self, reason: str, stack: Sequence[SourceLine] = ()) -> None:
        super().__init__(reason)
        self.finding = Finding(
            kind="unsupported",
            message=f"The simulator cannot run this kernel: {reason}.",
            file=stack[0].file if stack else None,
            line=stack[0].line if stack else None,
        )
