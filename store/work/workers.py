"""What workers say of themselves: what they can run, and that they are alive."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

from sqlalchemy import Text, delete, func, select

from npubolt.models.capabilities import Capabilities
from npubolt.models.workers import Offers, Worker, WorkerState
from store import routing
from store.backend import Backend
from store.tables import JobRow, WorkerRow

# Each submission reads every worker's capabilities, which are large, and mostly the same.
_parse = lru_cache(16)(Capabilities.model_validate_json)


@dataclass(frozen=True)
class Announcement:
    name: str
    capabilities: Capabilities
    offers: Offers
    slots: int = 1
    state: WorkerState = "ready"
    problem: str | None = None
    """Tells users why it is paused, or refusing jobs."""


class Workers:
    def __init__(self, backend: Backend) -> None:
        self._database = backend.database
        self._settings = backend.settings
        self._recent = self._database.now - self._settings.worker_wait_seconds

    def announce(self, worker: Announcement) -> None:
        """Replaces what the worker of this name said before. One that says nothing for a lease's length is `gone`."""
        values: dict[str, Any] = {
            "toolchain": worker.capabilities.model_dump(mode="json"),
            "offers": worker.offers,
            "slots": worker.slots,
            "state": worker.state,
            "problem": worker.problem,
            "announced_at": self._database.now,
        }
        if worker.state in ("ready", "refusing"):
            values["ready_at"] = self._database.now if worker.state == "ready" else None
        row = self._database.upsert(WorkerRow).values(name=worker.name, **values)
        with self._database.write() as session:
            session.execute(row.on_conflict_do_update(index_elements=["name"], set_=values))

    def known(self) -> list[Announcement]:
        """The latest first. One that has gone counts for a while yet, as it may be restarting."""
        return [
            Announcement(row.name, capabilities, row.offers, row.slots, state, row.problem)
            for row, capabilities, state in self._rows()
        ]

    def lately_ready(self) -> list[Offers]:
        with self._database.read() as session:
            return list(session.scalars(select(WorkerRow.offers).where(WorkerRow.ready_at > self._recent)))

    def ready_slots(self, route: str) -> int:
        return sum(each.slots for each in self.known() if each.state == "ready" and routing.serves(each.offers, route))

    def report(self) -> list[Worker]:
        counts = select(JobRow.worker, func.count()).filter_by(status="running").group_by(JobRow.worker)
        with self._database.read() as session:
            running = {name: count for name, count in session.execute(counts)}  # noqa: C416
        return [
            Worker.model_validate(
                {column: getattr(row, column) for column in ("name", "problem", "offers", "slots")}
                | {"state": state, "versions": capabilities.versions, "seen_at": row.announced_at}
                | {"running": running.get(row.name, 0)}
            )
            for row, capabilities, state in sorted(self._rows(), key=lambda each: each[0].name)
        ]

    def forget_problems(self) -> None:
        """The operator may have cured them. A worker that still has one announces it again."""
        with self._database.write() as session:
            session.execute(delete(WorkerRow).where(WorkerRow.problem.is_not(None)))

    def forget_departed(self) -> None:
        with self._database.write() as session:
            session.execute(delete(WorkerRow).where(WorkerRow.announced_at < self._recent))

    def _rows(self) -> list[tuple[WorkerRow, Capabilities, WorkerState]]:
        silent = WorkerRow.announced_at < self._database.now - self._settings.lease_seconds
        query = select(WorkerRow, WorkerRow.toolchain.cast(Text), silent).where(WorkerRow.announced_at >= self._recent)
        with self._database.read() as session:
            rows = session.execute(query.order_by(WorkerRow.announced_at.desc())).all()
        return [(row, _parse(text), "gone" if gone else cast(WorkerState, row.state)) for row, text, gone in rows]


def refusal(able: list[Announcement]) -> str | None:
    """The problem, if it is the only thing that the workers fit for a job have to say."""
    problems = [worker.problem for worker in able if worker.state in ("paused", "refusing")]
    return problems[0] if problems and all(worker.problem for worker in able) else None


def may_resume(able: list[Announcement]) -> bool:
    """Whether their refusal may pass by itself."""
    return any(worker.state == "paused" for worker in able)
