"""A worker's hold on one job, and all that it may write."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Literal

from sqlalchemy import func, insert, select

from npubolt.events import EventData, Stdout
from npubolt.request import JobSettings
from npubolt.result import Compilation, Finding, Launch, Pass, PassDump, TestResult
from store import dumps as packing
from store.backend import Backend, JobChange, NotFound
from store.blobs import Content
from store.tables import CacheRow, CompilationFileRow, CompilationRow, JobCompilationRow, JobFileRow

Appendable = str | Finding | TestResult | Launch
"""A string is a piece of the job's output."""

RESERVED_FOLDERS = ("source/", "compilations/")


class LeaseLost(Exception):
    """The job was cancelled, deleted or given to another attempt. Nothing was written: stop working on it."""


class Attempt:
    """Threads may share one. Every method that writes raises `LeaseLost` once the job is no longer this attempt's."""

    def __init__(self, backend: Backend, job_id: str, number: int, settings: JobSettings) -> None:
        self.job_id = job_id
        self.number = number
        self.settings = settings
        self._backend = backend
        self._pending: list[Appendable] = []
        self._writing = threading.Lock()

    def write_files(self, folder: Path) -> None:
        """Puts the submitted files into a fresh folder."""
        with self._backend.database.read() as session:
            files = session.scalars(select(JobFileRow).filter_by(job_id=self.job_id, submitted=True)).all()
        for file in files:
            path = folder / file.name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as output:
                output.writelines(self._backend.blobs.chunks(file.sha256))

    def append(self, item: Appendable) -> None:
        """Only buffers. The next heartbeat, or any other write, stores the buffer in one transaction."""
        self._pending.append(item)

    def heartbeat(self) -> bool:
        """Stores what was appended and renews the lease. False means stop: the job is cancelled or lost."""
        try:
            with self._change():
                return True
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
    ) -> int:
        """Returns its index in the job. `bundle` is what `reuse_compilation` gives back for the key's first writer."""
        frames, positions = packing.pack(dumps)
        files = {("artifact", name): content for name, content in artifacts.items()}
        files |= {("frame", str(number)): frame for number, frame in enumerate(frames)}
        if cache_key is not None:
            files["bundle", ""] = bundle
        blobs = self._backend.blobs.stage(files.values())
        row = CompilationRow(
            kernel=compilation.kernel,
            summary=compilation.model_dump(mode="json"),
            passes=[entry.model_dump(mode="json") for entry in packing.with_line_counts(passes, dumps)],
            dumps=[list(position) for position in positions],
        )
        with self._change() as change:
            session = change.session
            self._backend.blobs.keep(session, blobs)
            session.add(row)
            session.flush()
            session.add_all(
                CompilationFileRow(compilation_id=row.id, role=role, name=name, sha256=blob.sha256)
                for (role, name), blob in zip(files, blobs, strict=True)
            )
            if cache_key is not None:
                entry = self._backend.database.upsert(CacheRow).values(key=cache_key, compilation_id=row.id)
                session.execute(entry.on_conflict_do_nothing())
            return self._attach(change, row.id, compilation)

    def reuse_compilation(self, cache_key: str) -> tuple[int, bytes] | None:
        """Adds the key's compilation to the job as `cached`, and returns its index and bundle; None on a miss."""
        with self._change() as change:
            cached = select(CompilationRow).join(CacheRow).filter_by(key=cache_key).with_for_update(read=True)
            row = change.session.scalar(cached)
            if row is None:
                return None
            bundle = self._backend.blobs.read(change.session.get_one(CompilationFileRow, (row.id, "bundle", "")).sha256)
            compilation = Compilation.model_validate(row.summary | {"cached": True, "seconds": 0})
            return self._attach(change, row.id, compilation), bundle

    def add_artifact(self, name: str, content: Content) -> None:
        """A name inside one of the store's own folders moves under `files/`. A name used before is replaced."""
        if name.startswith(RESERVED_FOLDERS):
            name = f"files/{name}"
        [blob] = self._backend.blobs.stage([content])
        with self._change() as change:
            self._backend.blobs.keep(change.session, [blob])
            change.session.merge(JobFileRow(job_id=self.job_id, submitted=False, name=name, sha256=blob.sha256))

    def finish(self, status: Literal["passed", "failed", "error"]) -> None:
        with self._change() as change:
            change.end(status)

    def release(self) -> None:
        """Gives the job back to the queue on shutdown. That is no fault of the job, so it does not count as a loss."""
        with suppress(LeaseLost), self._change() as change:
            change.requeue()

    @contextmanager
    def _change(self) -> Iterator[JobChange]:
        with self._writing:
            batch = self._pending[:]
            try:
                with self._backend.change(self.job_id) as change:
                    if (change.job.status, change.job.attempt) != ("running", self.number):
                        raise LeaseLost(self.job_id)
                    change.record(_events(batch))
                    change.job.lease_expires_at = self._backend.database.now + self._backend.settings.lease_seconds
                    yield change
            except NotFound:
                raise LeaseLost(self.job_id) from None
            del self._pending[: len(batch)]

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
