"""Tells the API on this host, at once, that a job has news. It is only a hint: listeners also poll, slowly."""

import os
from contextlib import suppress
from pathlib import Path


class Doorbell:
    """A named pipe that carries job ids, one a line."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def ring(self, job_id: str) -> None:
        with suppress(OSError):  # nobody listens, or the listener is far behind
            descriptor = os.open(self._path, os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(descriptor, f"{job_id}\n".encode())
            finally:
                os.close(descriptor)

    def listen(self) -> int:
        """Returns a descriptor that is readable after a ring."""
        with suppress(FileExistsError):
            os.mkfifo(self._path, 0o600)
        # Being a writer too, the listener never sees an end of file.
        return os.open(self._path, os.O_RDWR | os.O_NONBLOCK)
