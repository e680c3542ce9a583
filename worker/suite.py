"""How far a job's suite has come, so that each test runs once: in one shard, and in one of that shard's sandboxes."""

import time
from collections import Counter
from collections.abc import Sequence

from store.shards.plan import Shard, digest

_MOST_CHARACTERS = 100_000_000
"""Of all the tests' names: about a million tests."""


class SuiteProgress:
    def __init__(self, seconds: float, shard: Shard | None) -> None:
        self._shard = shard
        self._own = set(shard.tests if shard else ())
        self._unrun = Counter(shard.tests if shard else ())
        """Two tests can have one name."""
        self._uncollected = set(shard.reported if shard else ())
        self._is_collecting = True
        self.has_collected = False
        self._deadline = time.monotonic() + seconds
        self._done: set[str] = set()
        self._done_characters = 0
        self._running: str | None = None
        self._since = 0.0
        self._is_open = False

    @property
    def uncollected(self) -> set[str]:
        """The files and classes that have been reported, since they could not be collected."""
        return self._uncollected

    @property
    def is_open(self) -> bool:
        """Whether a sandbox has begun the suite and not ended it."""
        return self._is_open

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self._deadline or self._done_characters > _MOST_CHARACTERS

    def difference(self, tests: Sequence[str]) -> str | None:
        """How what a shard has collected departs from what its job did."""
        if not self._shard or digest(tests) == self._shard.digest:
            return None
        if missing := self._own.difference(tests):
            return f"It did not find {min(missing)[:500]}"
        counts = f"It found {len(tests):,}, not {self._shard.collected:,}"
        return "Some have other names" if len(tests) == self._shard.collected else counts

    def take(self, tests: Sequence[str]) -> list[int]:
        """The positions of those that the sandbox which collected them is to run."""
        self.has_collected, self._is_collecting = True, False
        positions = [at for at, test in enumerate(tests) if test not in self._done and not self.is_foreign(test)]
        self._unrun = Counter(tests[position] for position in positions)
        return positions

    def is_foreign(self, test: str) -> bool:
        return self._shard is not None and not self._is_collecting and test not in self._own

    def unrun(self) -> list[str]:
        return list(self._unrun.elements())

    def begin(self, name: str | None) -> None:
        self._is_open, self._running, self._since = True, name, time.monotonic()

    def finish(self, name: str) -> None:
        """Only the running test's name is kept, so that a sandbox cannot pile them up between two checks."""
        if name == self._running:
            self._done.add(name)
            if self._is_collecting:
                self._uncollected.add(name)
            else:
                self._unrun[name] -= 1
            self._done_characters += len(name)
            self._running = None

    def end(self) -> None:
        self._is_open, self._running, self._is_collecting = False, None, True

    def interrupt(self) -> tuple[str, float] | None:
        """The test or file that was running, if one was, and for how long. It counts as done."""
        name = self._running
        if name is None or name in self._done:
            self.end()
            return None
        self.finish(name)
        self.end()
        return name, time.monotonic() - self._since
