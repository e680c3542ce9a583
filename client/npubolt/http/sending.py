"""Posts a job. Files go by their hashes first, and whole only if the project does not have them."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from npubolt.errors import ApiError
from npubolt.models.request import JobSettings
from npubolt.upload.contents import size_of

Part = tuple[str, tuple[str | None, bytes | BinaryIO]]

# Sending so little is quicker than asking whether it is needed.
_SENT_UNASKED_BYTES = 100_000
# Smaller files are read at once, so that thousands of them need no descriptor each.
_STREAMED_BYTES = 4_000_000


def send(
    post: Callable[[list[Part]], bytes],
    settings: JobSettings,
    files: Mapping[str, Path | bytes],
    stored: Mapping[str, str] | None = None,
) -> bytes:
    """`stored` has the hashes of more files, which only the server has."""
    is_small = sum(map(size_of, files.values())) <= _SENT_UNASKED_BYTES
    hashes = {**(stored or {}), **({} if is_small else {name: _sha256(file) for name, file in files.items()})}
    while True:
        try:
            with ExitStack() as open_files:
                return post(_parts(settings, files, hashes, open_files))
        except ApiError as error:
            # Also after the first round, since retention may delete a file at any time.
            if not (missing := _sendable(error.problem.missing or (), files, hashes)):
                raise
            hashes = {name: sha256 for name, sha256 in hashes.items() if name not in missing}


def _sendable(missing: Collection[str], files: Mapping[str, Path | bytes], hashes: Mapping[str, str]) -> set[str]:
    return set(missing) & files.keys() & hashes.keys()


def _parts(
    settings: JobSettings, files: Mapping[str, Path | bytes], hashes: Mapping[str, str], open_files: ExitStack
) -> list[Part]:
    parts: list[Part] = [("request", (None, settings.model_dump_json(exclude_unset=True).encode()))]
    if hashes:
        parts.append(("stored", ("stored", "".join(f"{sha256}  {name}\n" for name, sha256 in hashes.items()).encode())))
    for name, file in files.items():
        if name in hashes:
            continue
        if isinstance(file, Path) and size_of(file) > _STREAMED_BYTES:
            parts.append(("file", (name, open_files.enter_context(file.open("rb")))))
        else:
            parts.append(("file", (name, file.read_bytes() if isinstance(file, Path) else file)))
    return parts


def _sha256(file: Path | bytes) -> str:
    if isinstance(file, bytes):
        return hashlib.sha256(file).hexdigest()
    digest = hashlib.sha256()
    with file.open("rb", buffering=0) as content:
        while chunk := content.read(1 << 16):
            digest.update(chunk)
    return digest.hexdigest()
