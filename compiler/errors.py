"""How a step ends a compilation."""

import difflib
from collections.abc import Iterable

from npubolt.models.result import Finding


class CompileFailed(Exception):
    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = list(findings)


def refusal(message: str, file: str | None = None) -> CompileFailed:
    """For a request that no tool is asked to judge."""
    return CompileFailed(Finding(kind="compile-error", message=message, file=file))


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names most like `name`, if there are any."""
    matches = difflib.get_close_matches(name[:100], list(known))
    return f" Did you mean {' or '.join(matches)}?" if matches else ""
