"""The device's one stream. Its work is done at once, unless a graph is capturing it."""

from collections.abc import Callable

Work = Callable[[], object]


class Stream:
    def __init__(self) -> None:
        self._captured: list[Work] | None = None

    @property
    def is_capturing(self) -> bool:
        return self._captured is not None

    def submit(self, work: Work) -> None:
        if self._captured is None:
            work()
        else:
            self._captured.append(work)

    def begin_capture(self) -> None:
        if self._captured is not None:
            raise RuntimeError("The stream is already being captured.")
        self._captured = []

    def end_capture(self) -> list[Work]:
        if self._captured is None:
            raise RuntimeError("The stream is not being captured.")
        captured, self._captured = self._captured, None
        return captured
