"""The cores that run one program together, and the flags between them."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence

from reference.errors import Fault
from reference.memory import Storage

CUBE = 0
"""The cube core is the first member of a mixed team. The others are vector cores."""


class _Abandoned(Exception):
    """Another core has failed."""


class Team:
    """One core runs at a time, until it ends or must wait, so results repeat. Threads only hold their stacks."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.workspace: dict[tuple[int, int], Storage] = {}
        """Its pieces by offset and size, until the compiler makes them views of one buffer."""
        self._tokens: Counter[tuple[int, int, int]] = Counter()
        self._ready: dict[int, Callable[[], bool]] = dict.fromkeys(range(size), lambda: True)
        self._turns = [threading.Semaphore(0) for _ in range(size)]
        self._failure: BaseException | None = None

    def work(self, jobs: Sequence[Callable[[], None]]) -> None:
        if self.size == 1:
            jobs[0]()
            return
        threads = [threading.Thread(target=self._member, args=each, daemon=True) for each in enumerate(jobs)]
        for thread in threads:
            thread.start()
        self._turns[0].release()
        for thread in threads:
            thread.join()
        if self._failure:
            raise self._failure

    def signal(self, member: int, flag: int, *, own_kind: bool = False) -> None:
        """Gives a token to each core of the other kind, or of its own."""
        for other in self._partners(member, own_kind):
            self._tokens[member, other, flag] += 1

    def wait(self, member: int, flag: int) -> None:
        """Takes a token from each core of the other kind; or of its own, if it has just signalled those."""
        own_kind = self._tokens[member, member, flag] > 0
        needed = [(other, member, flag) for other in self._partners(member, own_kind)]
        self._ready[member] = lambda: all(self._tokens[key] for key in needed)
        if not self._ready[member]():
            self._hand_over()
            self._take_turn(member)
            if not self._ready[member]():
                core = "cube" if member == CUBE else "vector"
                raise Fault("deadlock", f"The {core} core waits for flag {flag}, which no core will set.")
        self._tokens.subtract(needed)

    def _partners(self, member: int, own_kind: bool) -> Sequence[int]:
        return range(1, self.size) if (member == CUBE) != own_kind else [CUBE]

    def _member(self, member: int, job: Callable[[], None]) -> None:
        try:
            self._take_turn(member)
            job()
        except BaseException as error:
            self._failure = self._failure or error
        del self._ready[member]
        self._hand_over()

    def _take_turn(self, member: int) -> None:
        self._turns[member].acquire()
        if self._failure:
            raise _Abandoned

    def _hand_over(self) -> None:
        """To a core that can go on; else to any, which will find that it is stuck."""
        if self._ready:
            self._turns[max(self._ready, key=lambda member: self._ready[member]())].release()
