"""How long to go on trying a server that is away or busy."""

import logging
import math
import random
import time

from npubolt.errors import ApiError, NpuboltError, Unreachable

log = logging.getLogger("npubolt")

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 2.0


class Patience:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.restore()

    def restore(self) -> None:
        """The server has answered."""
        self._deadline = math.inf
        self._pause = _FIRST_PAUSE_SECONDS

    def bear(self, error: NpuboltError, until: float = math.inf) -> None:
        """Returns when it is time to try again. Raises the error if it will not pass, or has lasted too long."""
        asked = error.retry_after if isinstance(error, ApiError) else 0 if isinstance(error, Unreachable) else None
        first = self._deadline == math.inf
        self._deadline = min(self._deadline, time.monotonic() + self._seconds)
        if asked is None or time.monotonic() + asked >= min(self._deadline, until):
            raise error
        if first:
            log.warning("%s Trying again for up to %g s.", error, self._seconds)
        time.sleep(asked + self._pause * random.uniform(0.5, 1))  # so that many clients do not come back at once
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
