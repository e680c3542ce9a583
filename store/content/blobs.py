"""Contents by SHA-256, stored once and kept for as long as anything refers to them.

A blob's row is its lock. A writer stores the file ahead of its transaction, then locks the row and makes sure that the
file is still there; a collector removes the file while it holds the deleted row. So a blob in use is never lost, and a
blob that a crash left unused has a row by which the sweeper finds it.
"""

import hashlib
import io
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeVar

from sqlalchemy import ColumnElement, delete, exists, func, select, update
from sqlalchemy.orm import Session

from store.content.backup import Backup
from store.content.files import CHUNK_BYTES, REQUESTS_AT_ONCE, Files
from store.database import Database
from store.errors import ArtifactsUnavailable
from store.tables import BlobRow, CompilationFileRow, JobFileRow

log = logging.getLogger(__name__)

Content = bytes | BinaryIO
"""A file must be seekable, and is read from its start."""

T = TypeVar("T")
R = TypeVar("R")

_ROWS_PER_STATEMENT = 500
# No writer takes this long between storing a blob and referring to it.
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Blob:
    sha256: str
    size: int
    content: BinaryIO

    @classmethod
    def of(cls, content: "Content | Blob") -> "Blob":
        if isinstance(content, Blob):
            return content
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        file.seek(0)
        digest = hashlib.sha256()
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
        return cls(digest.hexdigest(), file.tell(), file)


class Blobs:
    def __init__(self, database: Database, url: str) -> None:
        self._database = database
        self._files = Files(url)
        self.folder = self._files.folder
        self.backup = Backup(database)

    def stage(self, contents: Iterable[Content | Blob]) -> list[Blob]:
        """Does the slow part of storing, outside any transaction. `keep` completes it."""
        blobs = list(map(Blob.of, contents))
        with self._database.write() as session:
            self._add_rows(session, blobs)
        self._write_missing(blobs)
        return blobs

    def keep(self, session: Session, blobs: Sequence[Blob]) -> None:
        """Lets this transaction refer to staged blobs."""
        hashes = {blob.sha256 for blob in blobs}
        # Shared, since the jobs of a team have most of their files in common.
        rows = select(BlobRow.sha256, BlobRow.stored_size).where(BlobRow.sha256.in_(hashes)).order_by(BlobRow.sha256)
        while len(locked := session.execute(rows.with_for_update(read=True, key_share=True)).all()) < len(hashes):
            self._add_rows(session, blobs)  # a collector has come since they were staged
        sizes = self._write_missing(blobs)
        if news := [{"sha256": sha256, "stored_size": sizes[sha256]} for sha256, size in locked if size is None]:
            session.execute(update(BlobRow), news)
            # Another writer may have stored them, and not yet come this far.
            self._files.sync_names(sha256 for sha256, size in locked if size is None)

    def chunks(self, sha256: str) -> Iterator[bytes]:
        return self._files.chunks(sha256)

    def read(self, sha256: str) -> bytes:
        return b"".join(self.chunks(sha256))

    def copy(self, hashes: Mapping[Path, str]) -> None:
        """Writes each content to its path."""

        def write(path: Path) -> None:
            with path.open("wb") as output:
                output.writelines(self._files.chunks(hashes[path], at_once=True))

        for folder in {path.parent for path in hashes}:
            folder.mkdir(parents=True, exist_ok=True)
        self._each(write, hashes)

    def is_lost(self, sha256: str) -> bool:
        """As after an incomplete restore. S3 is not asked, since that would take a request for each file."""
        return bool(self.folder) and not self._files.size(sha256)

    def check(self) -> None:
        self._files.check()

    def stored_bytes(self) -> int:
        with self._database.read() as session:
            return int(session.scalar(select(func.sum(BlobRow.stored_size))) or 0)

    def free(self, candidates: Iterable[str]) -> int:
        """Removes those that nothing refers to, and returns their size. A later sweep makes up for a failure."""
        hashes = sorted(set(candidates))
        freed = 0
        try:
            for start in range(0, len(hashes), _ROWS_PER_STATEMENT):
                freed += self._remove_unused(BlobRow.sha256.in_(hashes[start : start + _ROWS_PER_STATEMENT]))
        except ArtifactsUnavailable as error:
            log.warning("Cannot remove unused artifacts now: %r", error.__cause__)
        return freed

    def free_abandoned(self) -> None:
        """Removes what writers left behind when they crashed, and what was kept for a backup."""
        with self._database.read() as session:
            horizon = self._database.time(session) - _ABANDONED_SECONDS
            abandoned = session.scalars(select(BlobRow.sha256).where(BlobRow.stored_at < horizon, _unused())).all()
        self.free(abandoned)
        self._files.remove_partial(before=horizon)

    def measure(self) -> None:
        """Records the sizes that are not yet known."""
        with self._database.read() as session:
            hashes = session.scalars(select(BlobRow.sha256).filter_by(stored_size=None)).all()
        for sha256 in hashes:
            size = self._files.size(sha256)
            with self._database.write() as session:
                session.execute(update(BlobRow).filter_by(sha256=sha256, stored_size=None).values(stored_size=size))

    def _remove_unused(self, among: ColumnElement[bool]) -> int:
        freed = 0
        with self._database.write() as session:
            # Wait for writers first, so that the next statement sees the references that they add.
            locked = session.scalars(select(BlobRow.sha256).where(among).order_by(BlobRow.sha256).with_for_update())
            unused = select(BlobRow.sha256).where(BlobRow.sha256.in_(locked.all()), _unused(), ~self.backup.running)
            hashes = session.scalars(unused).all()
            for start in range(0, len(hashes), REQUESTS_AT_ONCE):
                # A few at a time: each statement shows that the database, and so the lock, is still there.
                some = hashes[start : start + REQUESTS_AT_ONCE]
                sizes = session.scalars(delete(BlobRow).where(BlobRow.sha256.in_(some)).returning(BlobRow.stored_size))
                freed += sum(filter(None, sizes))
                self._each(self._files.remove, some)
        return freed

    def _add_rows(self, session: Session, blobs: Sequence[Blob]) -> None:
        if sizes := {blob.sha256: blob.size for blob in blobs}:
            session.connection().execute(
                self._database.upsert(BlobRow).values(stored_at=self._database.now).on_conflict_do_nothing(),
                [{"sha256": sha256, "size": sizes[sha256]} for sha256 in sorted(sizes)],  # one order, so no deadlock
            )

    def _write_missing(self, blobs: Sequence[Blob]) -> dict[str, int]:
        """Returns each one's stored size."""
        distinct = {blob.sha256: blob for blob in blobs}
        found = dict(zip(distinct, self._each(self._files.size, distinct), strict=True))
        missing = [blob for sha256, blob in distinct.items() if not found[sha256]]
        # Side by side on a disk too, which then commits many files at once.
        sizes = _side_by_side(lambda blob: self._files.write(blob.sha256, blob.content, blob.size), missing)
        written = {blob.sha256: size for blob, size in zip(missing, sizes, strict=True)}
        self._files.sync_names(written)
        return {sha256: size or written[sha256] for sha256, size in found.items()}

    def _each(self, act: Callable[[T], R], items: Collection[T]) -> list[R]:
        return list(map(act, items)) if self.folder else _side_by_side(act, items)


def _side_by_side(act: Callable[[T], R], items: Collection[T]) -> list[R]:
    if len(items) <= 1:
        return list(map(act, items))
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(pool.map(act, items))


def _unused() -> ColumnElement[bool]:
    in_job = exists().where(JobFileRow.sha256 == BlobRow.sha256)
    in_compilation = exists().where(CompilationFileRow.sha256 == BlobRow.sha256)
    return ~in_job & ~in_compilation
