"""The embedded worker's loop: claim jobs and run a few at once."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

from store.attempt import Attempt
from store.queue import Queue
from worker.job import run_job
from worker.runtime import Runtime

log = logging.getLogger(__name__)

# A wake-up is only a hint: jobs also return to the queue when their leases run out.
_POLL_SECONDS = 1


class Slots:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._woken = threading.Event()
        self.stopping = threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self.stopping.set()
        self.wake()

    def serve(self, runtime: Runtime) -> None:
        """Returns after `stop`, once every running job is back in the queue."""
        free = threading.Semaphore(runtime.settings.slots)

        def run(attempt: Attempt) -> None:
            try:
                run_job(attempt, runtime, self.stopping)
            except Exception:
                log.exception("Job %s: cannot store its result; it will be run again", attempt.job_id)
            finally:
                free.release()

        with ThreadPoolExecutor(runtime.settings.slots, thread_name_prefix="slot") as pool:
            while free.acquire() and (attempt := self._next()):
                pool.submit(run, attempt)

    def _next(self) -> Attempt | None:
        while not self.stopping.is_set():
            self._woken.clear()
            try:
                if attempt := self._queue.claim():
                    return attempt
            except Exception as error:
                log.warning("Cannot claim a job: %s", error)
            self._woken.wait(_POLL_SECONDS)
        return None
