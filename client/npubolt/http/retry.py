"""How long to go on trying a server that is away or busy."""

import logging
import math
import time

from tenacity import RetryCallState, Retrying, wait_exponential, wait_random

from npubolt.errors import ApiError, Unreachable

log = logging.getLogger("npubolt")

# The jitter keeps many clients from coming back at once.
_BACKOFF = wait_exponential(multiplier=0.05, max=2) + wait_random(0, 0.1)


def retrying(seconds: float, deadline: float = math.inf) -> Retrying:
    """Tries again for `seconds` from the first failure, but not past `deadline` on the monotonic clock."""
    last_chance = deadline

    def is_too_late(state: RetryCallState) -> bool:
        nonlocal last_chance
        # Not tenacity's own clock, which includes the first attempt: that may have waited long for a job.
        last_chance = min(last_chance, time.monotonic() + seconds)
        return time.monotonic() + (_asked_pause(state) or 0) >= last_chance

    def announce(state: RetryCallState) -> None:
        if state.attempt_number == 1:
            log.warning("%s Trying again for up to %g s.", _error(state), seconds)

    return Retrying(
        retry=lambda state: _asked_pause(state) is not None,
        wait=lambda state: (_asked_pause(state) or 0) + _BACKOFF(state),
        stop=is_too_late,
        before_sleep=announce,
        reraise=True,
    )


def _error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _asked_pause(state: RetryCallState) -> float | None:
    """None if there is no error that may pass."""
    error = _error(state)
    return error.retry_after if isinstance(error, ApiError) else 0 if isinstance(error, Unreachable) else None
