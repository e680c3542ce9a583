"""The blobs' files, compressed with zstd, in a folder or in S3. Either way a file appears whole or not at all."""

import errno
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO

import zstandard
from fsspec.core import url_to_fs

from store.disk import sync_folder
from store.errors import ArtifactsUnavailable

CHUNK_BYTES = 1 << 20
REQUESTS_AT_ONCE = 32
_S3 = {
    "use_listings_cache": False,  # other processes add and remove files
    "default_block_size": 8 * CHUNK_BYTES,
    "config_kwargs": {
        # The API must give up before its client does, after 60 seconds.
        "connect_timeout": 5,
        "read_timeout": 10,
        "max_pool_connections": REQUESTS_AT_ONCE,
        "retries": {"total_max_attempts": 2},
        # Other vendors' stores refuse Amazon's newer checksums. zstd has its own.
        "request_checksum_calculation": "when_required",
        "response_checksum_validation": "when_required",
    },
}
# No timeout of botocore's covers the wait for a store to take an upload's body.
_UPLOAD_SECONDS = 20
_SLOWEST_BYTES_PER_SECOND = 500_000
_MISSING = "a stored file is missing, as it is when the API and a worker do not share one NPUBOLT_ARTIFACT_URL"


class _Missing(FileNotFoundError):
    """Unlike an outage, this will not pass."""


class Files:
    def __init__(self, url: str) -> None:
        remote = url.startswith("s3://")
        self._system, self._root = url_to_fs(url, **(_S3 if remote else {}))
        self.folder = None if remote else Path(self._root)
        if self.folder:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        else:
            self._system.retries = 1  # s3fs would repeat botocore's attempts five times
        # Without the right to list the bucket, S3 answers 403 for a missing key.
        self._absent = (FileNotFoundError, PermissionError) if remote else (FileNotFoundError,)

    def size(self, sha256: str) -> int | None:
        """None if it is not there."""
        with self._reaching(), suppress(*self._absent):
            return int(self._system.size(self._path(sha256)))
        return None

    def chunks(self, sha256: str, *, at_once: bool = False) -> Iterator[bytes]:
        """`at_once` takes one request to S3 instead of two or more, but gives nothing until all has come."""
        with self._reaching():
            try:
                path = self._path(sha256)
                file = self._fetch(path) if at_once and not self.folder else self._system.open(path, "rb")
            except self._absent:
                if not self.folder:
                    self.check()  # the bucket may be what is missing, or forbidden
                raise _Missing(errno.ENOENT, _MISSING) from None
            with file:
                yield from zstandard.ZstdDecompressor().read_to_iter(file, write_size=CHUNK_BYTES)

    def write(self, sha256: str, content: BinaryIO, size: int) -> int:
        """Returns the compressed size. It outlasts a power cut only after `sync_names`."""
        content.seek(0)
        with self._reaching(), self._creating(self._path(sha256)) as file:
            return zstandard.ZstdCompressor(write_checksum=True).copy_stream(content, file, size=size)[1]

    def sync_names(self, hashes: Iterable[str]) -> None:
        """Once for each folder, however many files it got."""
        if self.folder and (folders := {Path(self._path(sha256)).parent for sha256 in hashes}):
            for folder in (*folders, self.folder):  # they may be new too
                sync_folder(folder)

    def remove(self, sha256: str) -> None:
        with self._reaching(), suppress(FileNotFoundError):
            self._system.rm_file(self._path(sha256))

    def remove_partial(self, before: float) -> None:
        for path in self.folder.glob("incoming/*") if self.folder else ():
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < before:
                    path.unlink()

    def check(self) -> None:
        """Raises unless a file can be stored, and read again."""
        probe = f"{self._root}/probe"
        with self._reaching():
            with self._creating(probe) as file:
                file.write(b"npubolt")
            self._system.cat_file(probe)

    def _fetch(self, path: str) -> IO[bytes]:
        with tempfile.NamedTemporaryFile() as spool:
            self._system.get_file(path, spool.name)
            return Path(spool.name).open("rb")

    @contextmanager
    def _creating(self, path: str) -> Iterator[IO[bytes]]:
        if not self.folder:
            with tempfile.NamedTemporaryFile() as spool:
                yield spool.file
                spool.flush()
                self._system.put_file(
                    spool.name, path, timeout=_UPLOAD_SECONDS + spool.tell() / _SLOWEST_BYTES_PER_SECOND
                )
            return
        incoming = self.folder / "incoming" / secrets.token_hex(16)
        for folder in (incoming.parent, Path(path).parent):
            folder.mkdir(exist_ok=True)
        try:
            with incoming.open("wb") as file:
                yield file
                # Later jobs trust any file that has the right name, also after a power cut.
                file.flush()
                os.fsync(file.fileno())
            incoming.replace(path)
        finally:
            incoming.unlink(missing_ok=True)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.folder or isinstance(error, zstandard.ZstdError | _Missing | ArtifactsUnavailable):
                raise
            raise ArtifactsUnavailable("The store of artifacts cannot be used.") from error

    def _path(self, sha256: str) -> str:
        return f"{self._root}/{sha256[:2]}/{sha256}.zst"
