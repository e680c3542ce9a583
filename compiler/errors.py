"""How a step ends a compilation."""

from npubolt.models.result import Finding


class CompileFailed(Exception):
    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = list(findings)


def refusal(message: str, file: str | None = None) -> CompileFailed:
    """For a request that no tool is asked to judge."""
    return CompileFailed(Finding(kind="compile-error", message=message, file=file))
