"""Lets requests sleep until a job has news, without a thread each."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from store.doorbell import Doorbell

# A ring can be lost.
_POLL_SECONDS = 1.0


class Subscription:
    def __init__(self) -> None:
        self.rung = asyncio.Event()

    async def news(self, timeout: float = _POLL_SECONDS) -> None:
        """Returns when the job may have changed since the last call."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(timeout, _POLL_SECONDS)):
                await self.rung.wait()
        self.rung.clear()


class Watcher:
    def __init__(self, doorbell: Doorbell) -> None:
        self.closing = False
        """The server is shutting down, so waiting requests should answer with what they have."""
        self._doorbell = doorbell
        self._subscriptions: defaultdict[str, set[Subscription]] = defaultdict(set)

    async def listen(self) -> None:
        await self._doorbell.listen(self._wake)

    @contextmanager
    def subscribe(self, job_id: str) -> Iterator[Subscription]:
        """Subscribe before reading the job, so that no change falls between the two."""
        subscription = Subscription()
        self._subscriptions[job_id].add(subscription)
        try:
            yield subscription
        finally:
            self._subscriptions[job_id].remove(subscription)
            if not self._subscriptions[job_id]:
                del self._subscriptions[job_id]

    def close(self) -> None:
        self.closing = True
        for job_id in self._subscriptions:
            self._wake(job_id)

    def _wake(self, job_id: str) -> None:
        for subscription in self._subscriptions.get(job_id, ()):
            subscription.rung.set()
