"""Why a job does not get its packages."""

from npubolt.models.result import Finding, FindingKind


class PackageError(Exception):
    def __init__(self, message: str, kind: FindingKind = "package") -> None:
        super().__init__(message)
        self.finding = Finding(kind=kind, message=message)
