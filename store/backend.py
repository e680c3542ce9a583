"""What every part of the store works with, and the steps in a job's life that they share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import delete, exists, insert, select
from sqlalchemy.orm import Session

from npubolt.models.events import EVENT_MODELS, EVENT_NAMES, EventData, StatusChange
from npubolt.models.result import Status
from store.content.blobs import Blobs
from store.database import Database
from store.disk import SpareRoom
from store.doorbell import Doorbell
from store.errors import NotFound
from store.settings import Settings
from store.tables import CompilationFileRow, CompilationRow, EventRow, JobCompilationRow, JobFileRow, JobRow


class JobChange:
    """A transaction that holds one job's row, or that of a shard and that of its `whole` job."""

    def __init__(self, database: Database, session: Session, job: JobRow, whole: "JobChange | None" = None) -> None:
        self.database = database
        self.whole = whole
        self.session = session
        self.job = job
        self.dropped_blobs: list[str] = whole.dropped_blobs if whole else []
        self.freed_bytes = 0
        """Known once the transaction has ended."""

    def shards(self) -> list["JobChange"]:
        """Those that have not ended."""
        rows = select(JobRow).filter_by(whole=self.job.id).order_by(JobRow.number).with_for_update()
        return [JobChange(self.database, self.session, row, self) for row in self.session.scalars(rows)]

    def events(self, name: str | None = None) -> list[EventData]:
        query = select(EventRow.name, EventRow.json).filter_by(job_id=self.job.id).order_by(EventRow.number)
        rows = self.session.execute(query.filter_by(name=name) if name else query)
        return [EVENT_MODELS[kind].model_validate_json(json) for kind, json in rows]

    def record(self, events: Sequence[EventData]) -> None:
        if not events:
            return
        rows = [
            {"job_id": self.job.id, "number": number, "name": EVENT_NAMES[type(data)], "json": data.model_dump_json()}
            for number, data in enumerate(events, self.job.last_event + 1)
        ]
        self.session.execute(insert(EventRow), rows)
        self.job.last_event += len(rows)

    def end(self, status: Status) -> None:
        self.record([StatusChange(status=status)])
        self.job.status = status
        self.job.lease_expires_at = None
        self.job.finished_at = self.database.now

    def requeue(self) -> None:
        """The next attempt starts from nothing. Event numbers go on, so that a stream can resume across it."""
        self.drop_results()
        self.record([StatusChange(status="queued")])
        self.job.status = "queued"
        self.job.lease_expires_at = self.job.started_at = None

    def delete(self) -> None:
        for shard in self.shards():
            shard.delete()
        self.drop_results()
        self.drop_files(submitted=True)
        self.session.delete(self.job)

    def drop_results(self) -> None:
        self.session.execute(delete(EventRow).filter_by(job_id=self.job.id))
        self.drop_files(submitted=False)
        links = delete(JobCompilationRow).filter_by(job_id=self.job.id).returning(JobCompilationRow.compilation_id)
        for compilation_id in sorted(set(self.session.scalars(links))):
            # The lock waits for a job that is just taking this compilation from the cache.
            self.session.execute(select(CompilationRow.id).filter_by(id=compilation_id).with_for_update())
            if not self.session.scalar(select(exists().where(JobCompilationRow.compilation_id == compilation_id))):
                files = select(CompilationFileRow.sha256).filter_by(compilation_id=compilation_id)
                self.dropped_blobs += self.session.scalars(files)
                self.session.execute(delete(CompilationRow).filter_by(id=compilation_id))

    def drop_files(self, *, submitted: bool) -> None:
        files = delete(JobFileRow).filter_by(job_id=self.job.id, submitted=submitted)
        self.dropped_blobs += self.session.scalars(files.returning(JobFileRow.sha256))


@dataclass(frozen=True)
class Backend:
    settings: Settings
    database: Database
    blobs: Blobs
    doorbell: Doorbell
    spare_room: SpareRoom

    @contextmanager
    def change(self, job_id: str) -> Iterator[JobChange]:
        # The whole job is always locked before its shard, so that the two cannot deadlock.
        rows = select(JobRow).where(JobRow.id.in_({_whole_id(job_id), job_id})).order_by(JobRow.number)
        with self.database.write() as session:
            jobs = session.scalars(rows.with_for_update()).all()
            if not jobs or jobs[-1].id != job_id:
                raise no_such_job(job_id)
            shown = JobChange(self.database, session, jobs[0])
            last_event = shown.job.last_event
            yield (change := JobChange(self.database, session, jobs[1], shown) if jobs[1:] else shown)
            has_news = shown.job.last_event != last_event
        if has_news:
            self.doorbell.ring(_whole_id(job_id))
        change.freed_bytes = self.blobs.free(change.dropped_blobs)


def shard_id(job_id: str, number: int) -> str:
    return f"{job_id}.{number}"


def _whole_id(job_id: str) -> str:
    return job_id.partition(".")[0]


def no_such_job(job_id: str) -> NotFound:
    return NotFound(f"There is no job {job_id!r}. It may have been deleted, or be in a project that is not yours.")
