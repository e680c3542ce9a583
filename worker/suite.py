"""How far a job's suite has come, so that a new sandbox can go on after a test that ended the last one."""

import time

_MOST_CHARACTERS = 100_000_000
"""Of all the tests' names: about a million tests."""


class SuiteProgress:
    def __init__(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self._done: set[str] = set()
        self._done_characters = 0
        self._running: str | None = None
        self._since = 0.0
        self._is_open = False

    @property
    def done(self) -> set[str]:
        """The tests, and the files that could not be collected."""
        return self._done

    @property
    def is_open(self) -> bool:
        """Whether a sandbox has begun the suite and not ended it."""
        return self._is_open

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self._deadline or self._done_characters > _MOST_CHARACTERS

    def begin(self, name: str | None) -> None:
        self._is_open, self._running, self._since = True, name, time.monotonic()

    def finish(self, name: str) -> None:
        """Only the running test's name is kept, so that a sandbox cannot pile them up between two checks."""
        if name == self._running:
            self._done.add(name)
            self._done_characters += len(name)
            self._running = None

    def end(self) -> None:
        self._is_open, self._running = False, None

    def interrupt(self) -> tuple[str, float] | None:
        """The test or file that was running, if one was, and for how long. It counts as done."""
        name = self._running
        if name is None or name in self._done:
            self.end()
            return None
        self.finish(name)
        self.end()
        return name, time.monotonic() - self._since
