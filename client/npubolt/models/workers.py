"""The service's workers, and whether it can take jobs."""

from datetime import datetime
from typing import Literal

from npubolt.models.result import Model

Offers = dict[str, list[str]]
"""For each setting by which jobs are routed, the values that a worker accepts."""
WorkerState = Literal["starting", "ready", "paused", "draining", "refusing", "gone"]


class Worker(Model):
    name: str
    state: WorkerState
    problem: str | None
    """Why it is paused, or refuses jobs."""
    offers: Offers
    versions: dict[str, str]
    slots: int
    running: int
    seen_at: datetime


class QueueState(Model):
    length: int
    oldest_at: datetime | None
    """When the job that has waited longest was submitted."""


class Readiness(Model):
    checks: list[str]
    """What was tried, and works."""
    degraded: list[str]
    """What does not work, and only delays jobs."""
