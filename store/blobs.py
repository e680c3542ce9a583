"""Contents by SHA-256, compressed with zstd, in any file system that fsspec knows.

A blob's row is its lock. A writer stores the file ahead of its transaction, then locks the row and makes sure that the
file is still there; a collector removes the file while it holds the deleted row. So a blob in use is never lost, and a
blob that a crash left unused has a row by which the sweeper finds it.
"""

import hashlib
import io
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

import zstandard
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem
from sqlalchemy import ColumnElement, delete, exists, select
from sqlalchemy.orm import Session

from store.database import Database
from store.tables import BlobRow, CompilationFileRow, JobFileRow

Content = bytes | BinaryIO
"""A file must be seekable, and is read from its start."""

_CHUNK_BYTES = 1 << 20
_ROWS_PER_STATEMENT = 500
# No writer takes this long between storing a blob and referring to it.
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Blob:
    sha256: str
    size: int
    content: BinaryIO

    @classmethod
    def of(cls, content: Content) -> "Blob":
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        file.seek(0)
        digest = hashlib.sha256()
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
        return cls(digest.hexdigest(), file.tell(), file)


class Blobs:
    def __init__(self, database: Database, url: str) -> None:
        self._database = database
        self._files, self._root = url_to_fs(url)

    def stage(self, contents: Iterable[Content]) -> list[Blob]:
        """Does the slow part of storing, outside any transaction. `keep` completes it."""
        blobs = [Blob.of(content) for content in contents]
        with self._database.write() as session:
            self._lock(session, blobs)
        self._write_missing(blobs)
        return blobs

    def keep(self, session: Session, blobs: Sequence[Blob]) -> None:
        """Lets this transaction refer to staged blobs."""
        self._lock(session, blobs)
        self._write_missing(blobs)

    def chunks(self, sha256: str) -> Iterator[bytes]:
        with self._files.open(self._path(sha256), "rb") as file:
            yield from zstandard.ZstdDecompressor().read_to_iter(file, write_size=_CHUNK_BYTES)

    def read(self, sha256: str) -> bytes:
        return b"".join(self.chunks(sha256))

    def free(self, candidates: Iterable[str]) -> None:
        """Removes those of the blobs that nothing refers to."""
        hashes = sorted(set(candidates))
        for start in range(0, len(hashes), _ROWS_PER_STATEMENT):
            self._remove_unused(BlobRow.sha256.in_(hashes[start : start + _ROWS_PER_STATEMENT]))

    def free_abandoned(self) -> None:
        """Removes what writers left behind when they crashed."""
        with self._database.read() as session:
            horizon = session.execute(select(self._database.now)).scalar_one() - _ABANDONED_SECONDS
            abandoned = session.scalars(select(BlobRow.sha256).where(BlobRow.stored_at < horizon, _unused())).all()
        self.free(abandoned)
        for path in self._files.find(f"{self._root}/incoming"):
            with suppress(FileNotFoundError):
                if self._files.modified(path).timestamp() < horizon:
                    self._files.rm_file(path)

    def _remove_unused(self, among: ColumnElement[bool]) -> None:
        with self._database.write() as session:
            # Wait for writers first, so that the next statement sees the references that they add.
            session.execute(select(BlobRow.sha256).where(among).order_by(BlobRow.sha256).with_for_update())
            for sha256 in session.scalars(delete(BlobRow).where(among, _unused()).returning(BlobRow.sha256)).all():
                with suppress(FileNotFoundError):
                    self._files.rm_file(self._path(sha256))

    def _lock(self, session: Session, blobs: Sequence[Blob]) -> None:
        if sizes := {blob.sha256: blob.size for blob in blobs}:
            now = self._database.now
            upsert = self._database.upsert(BlobRow).values(stored_at=now)
            session.connection().execute(
                upsert.on_conflict_do_update(index_elements=["sha256"], set_={"stored_at": now}),
                [{"sha256": sha256, "size": sizes[sha256]} for sha256 in sorted(sizes)],  # one order, so no deadlock
            )

    def _write_missing(self, blobs: Sequence[Blob]) -> None:
        for blob in blobs:
            if not self._files.exists(self._path(blob.sha256)):
                self._write(blob)

    def _write(self, blob: Blob) -> None:
        incoming = f"{self._root}/incoming/{secrets.token_hex(16)}"
        for folder in ("incoming", blob.sha256[:2]):
            self._files.makedirs(f"{self._root}/{folder}", exist_ok=True)
        blob.content.seek(0)
        try:
            with self._files.open(incoming, "wb") as file:
                zstandard.ZstdCompressor(write_checksum=True).copy_stream(blob.content, file, size=blob.size)
                if isinstance(self._files, LocalFileSystem):
                    # Later jobs trust any file that has the right name, also after a power cut.
                    file.flush()
                    os.fsync(file.fileno())
            self._files.mv(incoming, self._path(blob.sha256))
        except BaseException:
            with suppress(OSError):
                self._files.rm_file(incoming)
            raise

    def _path(self, sha256: str) -> str:
        return f"{self._root}/{sha256[:2]}/{sha256}.zst"


def _unused() -> ColumnElement[bool]:
    in_job = exists().where(JobFileRow.sha256 == BlobRow.sha256)
    in_compilation = exists().where(CompilationFileRow.sha256 == BlobRow.sha256)
    return ~in_job & ~in_compilation
