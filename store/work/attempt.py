"""A worker's hold on one job, and all that it may write."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Select, func, insert, select
from tenacity import (
    RetryCallState,
    RetryError,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    stop_after_delay,
    wait_fixed,
)

from npubolt.models.events import EventData, Packages, Stdout
from npubolt.models.request import JobSettings
from npubolt.models.result import Compilation, Finding, Launch, Pass, PassDump, Status, TestResult
from store import admission
from store.backend import Backend, JobChange
from store.content import dumps as packing
from store.content.blobs import Content
from store.errors import ArtifactsUnavailable, NotFound, is_outage
from store.history.jobs import Jobs
from store.history.results import Results
from store.history.search_index import index_compilation
from store.shards import life, plan
from store.shards.plan import Shard
from store.tables import CacheRow, CompilationFileRow, CompilationRow, JobCompilationRow, JobFileRow, JobRow
from store.work.workers import Workers

log = logging.getLogger(__name__)

T = TypeVar("T")
Appendable = str | Finding | TestResult | Launch | Packages | Stdout
"""A string is a piece of the job's output."""

RESERVED_FOLDERS = ("source/", "compilations/")
_KERNEL_CHARACTERS = 500  # what an index can hold
_RETRY_SECONDS = 0.25


class LeaseLost(Exception):
    """The job was cancelled, deleted or given to another attempt, or the store is out of reach. Stop working on it."""


class Attempt:
    """Threads may share one. Every method that writes raises `LeaseLost` once the job is no longer this attempt's."""

    def __init__(self, backend: Backend, job: JobRow, shard: Shard | None) -> None:
        self.job_id = job.id
        self.number = job.attempt
        self.settings = JobSettings.model_validate(job.settings)
        self.parent = job.parent
        self.shard = shard
        """If it runs only that part of a job."""
        self._owner = job.whole or job.id
        self._person, self._route = job.person, job.route
        self._backend = backend
        self._pending: list[Appendable] = []
        self._writing = threading.RLock()

    def write_files(self, folder: Path) -> None:
        """Puts the submitted files into a fresh folder."""

        def copy() -> None:
            with self._backend.database.read() as session:
                files = session.scalars(select(JobFileRow).filter_by(job_id=self._owner, submitted=True)).all()
            self._backend.blobs.copy({folder / file.name: file.sha256 for file in files})

        self._retrying(copy)

    def parent_launches(self) -> list[Launch]:
        """Empty if that job has been deleted."""
        with suppress(NotFound):
            return self._retrying(lambda: Jobs(self._backend).get(self.parent or "").launches)
        return []

    def earlier_packages(self) -> dict[str, str]:
        """The versions that the job has recorded so far, or that the job to which it is linked did."""
        with suppress(NotFound):
            return self._retrying(lambda: Jobs(self._backend).get(self.parent or self._owner).packages)
        return {}

    def passes(self, compilation: int) -> list[Pass]:
        return self._retrying(lambda: Results(self._backend).passes(self.job_id, compilation))

    def dumps_after(self, compilation: int, pass_indices: Sequence[int]) -> list[PassDump]:
        return self._retrying(lambda: Results(self._backend).dumps_after(self.job_id, compilation, pass_indices))

    def append(self, item: Appendable) -> None:
        """Only buffers. The next heartbeat, or any other write, stores the buffer in one transaction."""
        self._pending.append(item)

    def heartbeat(self, renew: bool = True) -> bool:
        """Stores what was appended. False means stop: the job is cancelled or lost.

        Every write renews the lease. With nothing to store and no `renew`, this only reads.
        """

        def is_current() -> bool:
            with self._backend.database.read() as session:
                return session.scalar(current) is not None

        current = select(JobRow.number).filter_by(id=self.job_id, status="running", attempt=self.number)
        try:
            return self._write(lambda _: True) if renew or self._pending else self._retrying(is_current)
        except LeaseLost:
            return False

    def add_compilation(
        self,
        compilation: Compilation,
        passes: Sequence[Pass],
        dumps: Mapping[int, PassDump],
        artifacts: Mapping[str, bytes],
        bundle: bytes = b"",
        cache_key: str | None = None,
        cache: bool = True,
    ) -> int:
        """Returns its index in the job. `bundle` is what `reuse_compilation` gives back for the key's first writer.

        Without `cache`, only a job that is linked to this one finds it by its key.
        """
        frames, positions = packing.pack(dumps)
        files = {("artifact", name): content for name, content in artifacts.items()}
        files |= {("frame", str(number)): frame for number, frame in enumerate(frames)}
        if cache_key is not None:
            files["bundle", ""] = bundle
        blobs = self._retrying(lambda: self._backend.blobs.stage(files.values()))
        columns = dict(  # noqa: C408
            kernel=compilation.kernel[:_KERNEL_CHARACTERS].replace("\0", ""),
            key=cache_key,
            summary=compilation.model_dump(mode="json"),
            passes=[entry.model_dump(mode="json") for entry in packing.with_line_counts(passes, dumps)],
            dumps=[list(position) for position in positions],
        )

        def add(change: JobChange) -> int:
            session, row = change.session, CompilationRow(**columns)
            self._backend.blobs.keep(session, blobs)
            session.add(row)
            session.flush()
            index_compilation(session, row)
            session.add_all(
                CompilationFileRow(compilation_id=row.id, role=role, name=name, sha256=blob.sha256)
                for (role, name), blob in zip(files, blobs, strict=True)
            )
            if cache_key is not None and cache:
                entry = self._backend.database.upsert(CacheRow).values(key=cache_key, compilation_id=row.id)
                session.execute(entry.on_conflict_do_nothing())
            return self._attach(change, row.id, compilation)

        return self._write(add)

    def reuse_compilation(self, cache_key: str) -> tuple[int, bytes] | None:
        """Adds the key's compilation to the job as `cached`, and returns its index and bundle; None on a miss."""
        return self._reuse(select(CompilationRow).join(CacheRow).where(CacheRow.key == cache_key))

    def inherit_compilation(self, cache_key: str) -> tuple[int, bytes] | None:
        """The same for the parent's own run of the compiler, which may have given other code than the cache's."""
        query = select(CompilationRow).filter_by(key=cache_key).join(JobCompilationRow).filter_by(job_id=self.parent)
        return self._reuse(query.order_by(JobCompilationRow.position).limit(1))

    def _reuse(self, query: Select[CompilationRow]) -> tuple[int, bytes] | None:
        def reuse(change: JobChange) -> tuple[int, bytes] | None:
            row = change.session.scalar(query.with_for_update(read=True))
            if row is None:
                return None
            bundle = self._backend.blobs.read(change.session.get_one(CompilationFileRow, (row.id, "bundle", "")).sha256)
            compilation = Compilation.model_validate(row.summary | {"cached": True, "seconds": 0})
            return self._attach(change, row.id, compilation), bundle

        return self._write(reuse)

    def add_artifacts(self, contents: Mapping[str, Content]) -> None:
        """A name inside one of the store's own folders moves under `files/`. A name used before is replaced."""
        names = [f"files/{name}" if name.startswith(RESERVED_FOLDERS) else name for name in contents]
        blobs = self._retrying(lambda: self._backend.blobs.stage(contents.values()))

        def add(change: JobChange) -> None:
            self._backend.blobs.keep(change.session, blobs)
            for name, blob in zip(names, blobs, strict=True):
                change.session.merge(JobFileRow(job_id=self.job_id, submitted=False, name=name, sha256=blob.sha256))

        self._write(add)

    def divide(self, tests: Sequence[str]) -> list[list[str]]:
        """How to share these out, by the job's `shards`. It changes nothing."""

        def divide() -> list[list[str]]:
            slots = Workers(self._backend).ready_slots(self._route)
            with self._backend.database.read() as session:
                earlier = plan.earlier_seconds(session, self.settings, tests)
                room = admission.room(session, self._backend.settings, self._person)
            return plan.divide(tests, earlier, self.settings.shards or 1, slots, min(room, plan.MOST_SHARDS))

        return self._retrying(divide)

    def split(self, shards: Sequence[Shard]) -> None:
        """In place of `finish`: queues the shards, of which the last to end will end the job."""
        self._write(lambda change: life.split(change, shards))

    def finish(self, status: Status) -> None:
        self._write(lambda change: life.end(change, status, self._backend.blobs))

    def release(self) -> None:
        """Gives the job back to the queue on shutdown. That is no fault of the job, so it does not count as a loss."""
        with suppress(LeaseLost):
            self._write(life.requeue)

    def _write(self, work: Callable[[JobChange], T]) -> T:
        """Does it exactly once, also if the database restarts in the middle."""
        unconfirmed: tuple[int, T] | None = None

        def transaction() -> T:
            nonlocal unconfirmed
            with self._backend.change(self.job_id) as change:
                job, before = change.job, change.job.last_event
                if (job.status, job.attempt) != ("running", self.number):
                    raise LeaseLost(self.job_id)
                job.lease_expires_at = self._backend.database.now + self._backend.settings.lease_seconds
                if unconfirmed and unconfirmed[0] == before:  # the commit went through, and its answer was lost
                    return unconfirmed[1]
                change.record(events := _events(batch))
                life.count_tests(change, events)
                result = work(change)
                unconfirmed = (job.last_event, result) if job.last_event != before else None
                return result

        with self._writing:
            batch = self._pending[:]
            try:
                result = self._retrying(transaction)
            except NotFound:
                raise LeaseLost(self.job_id) from None
            del self._pending[: len(batch)]
            return result

    def _retrying(self, work: Callable[[], T]) -> T:
        """Waits out an outage for as long as a lease lasts. After that the job goes back to the queue."""

        def announce(state: RetryCallState) -> None:
            if state.attempt_number == 1 and state.outcome and (error := state.outcome.exception()):
                log.warning("Job %s: waiting for the store: %s", self.job_id, error.__cause__ or error)

        retrying = Retrying(
            retry=retry_if_exception(is_outage),
            stop=stop_after_delay(self._backend.settings.lease_seconds) & stop_after_attempt(2),
            wait=wait_fixed(_RETRY_SECONDS),
            before_sleep=announce,
        )
        try:
            return retrying(work)
        except RetryError as failure:
            error = failure.last_attempt.exception()
            if isinstance(error, ArtifactsUnavailable):  # without the database, that is left to the sweeper
                self.release()
            raise LeaseLost(self.job_id) from error

    def _attach(self, change: JobChange, compilation_id: int, compilation: Compilation) -> int:
        count = select(func.count()).select_from(JobCompilationRow).filter_by(job_id=self.job_id)
        position = change.session.execute(count).scalar_one()
        link = insert(JobCompilationRow).values(job_id=self.job_id, position=position, compilation_id=compilation_id)
        change.session.execute(link)
        change.record([compilation])
        return position


def _events(items: Sequence[Appendable]) -> list[EventData]:
    events: list[EventData] = []
    for is_text, group in groupby(items, key=lambda item: isinstance(item, str)):
        if not is_text:
            events += (item for item in group if not isinstance(item, str))
        elif text := "".join(map(str, group)):
            events.append(Stdout(text=text))
    return events
