"""The server's own files in the data folder: its token, its address and its lock."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from npubolt import local
from store.settings import Settings


class AlreadyServing(Exception):
    pass


def admin_token(settings: Settings) -> str | None:
    """The operator's token, or else the one that is kept in the data folder, made on first use."""
    if settings.admin_token and (token := settings.admin_token.get_secret_value().strip()):
        return token
    if settings.broker_url:
        return None  # each host would make its own
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(settings.data_dir / local.TOKEN_FILE, "a+", opener=_private) as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # `token` and `serve` may both be the first
        file.seek(0)
        if not (token := file.read().strip()):
            token = secrets.token_urlsafe(32)
            file.write(f"{token}\n")
            file.flush()
            os.fsync(file.fileno())
    return token


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    with open(folder / "server.lock", "w", opener=_private) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            where = ""
            with suppress(FileNotFoundError):
                where = f", at {(folder / local.URL_FILE).read_text().strip()}"
            raise AlreadyServing(
                f"A server is already using {folder}{where}. Stop it, or set NPUBOLT_DATA_DIR to another folder."
            ) from None
        (folder / local.URL_FILE).unlink(missing_ok=True)  # left by a server that was killed
        yield


@contextmanager
def published(folder: Path, url: str) -> Iterator[None]:
    """Tells the same user's client where the server is."""
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
        file.write(f"{url}\n")
    path = Path(file.name).replace(folder / local.URL_FILE)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
