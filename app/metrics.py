"""What Prometheus reads. No label holds a user's text."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from npubolt.models.result import Status
from npubolt.models.workers import WorkerState
from store.store import Store


class Metrics(Collector):
    """Requests are counted by each process. The gauges come from the database, and are the same in all."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self.requests = Histogram(
            "npubolt_request_seconds",
            "The time until a request's answer starts, with any `wait`.",
            ["route", "status"],
            buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60),
            registry=self._registry,
        )

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        counts, waited = self._store.jobs.census()
        workers = self._store.workers.report()
        yield _by("jobs", "Jobs in the history.", "status", dict.fromkeys(get_args(Status), 0) | counts)
        states = Counter[str](worker.state for worker in workers)
        yield _by("workers", "Workers heard from lately.", "state", dict.fromkeys(get_args(WorkerState), 0) | states)
        for name, meaning, value in (
            ("oldest_queued_seconds", "How long ago the oldest queued job was submitted.", waited),
            ("slots", "Jobs that ready workers can run at once.", sum(w.slots for w in workers if w.state == "ready")),
            ("artifact_bytes", "Stored files, compressed.", self._store.blobs.stored_bytes()),
            ("disk_free_bytes", "Free space on this process's fullest disk.", self._store.free_bytes()),
        ):
            yield GaugeMetricFamily(f"npubolt_{name}", meaning, value)


def _by(name: str, meaning: str, label: str, values: dict[str, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"npubolt_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
