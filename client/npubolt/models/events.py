"""What happens to a job, in the order that it happens."""

from typing import NamedTuple

from npubolt.models.result import Compilation, Finding, Launch, Model, Shards, Status, TestResult


class StatusChange(Model):
    status: Status
    """A return to `queued` means that the job starts over: the events before it no longer count."""


class Stdout(Model):
    text: str


class Packages(Model):
    versions: dict[str, str]
    """As the job's `packages`."""


EventData = StatusChange | Stdout | Finding | TestResult | Compilation | Launch | Packages | Shards
EVENT_MODELS: dict[str, type[EventData]] = {
    "status": StatusChange,
    "stdout": Stdout,
    "finding": Finding,
    "test": TestResult,
    "compilation": Compilation,
    "launch": Launch,
    "packages": Packages,
    "shards": Shards,
}
EVENT_NAMES = {model: name for name, model in EVENT_MODELS.items()}


class Event(NamedTuple):
    id: int
    """Rises within a job. Pass the last one seen to resume."""
    data: EventData
