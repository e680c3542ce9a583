"""A worker's loop: claim jobs and run a few at once."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from store import logs
from store.attempt import Attempt
from store.queue import Queue
from worker.job import run_job
from worker.npus import Npu
from worker.presence import Presence
from worker.runtime import Runtime

log = logging.getLogger(__name__)


class Slots:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._woken = threading.Event()
        self.draining = threading.Event()
        self._stopping = threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def drain(self, seconds: float) -> None:
        """Takes no more jobs, and stops after `seconds`. The second call stops at once."""
        if not self.draining.is_set():
            self.draining.set()
            self.wake()
            self._stopping.wait(seconds)
        self._stopping.set()

    def stop(self) -> None:
        """Gives the running jobs back to the queue."""
        self.drain(0)

    def serve(self, runtime: Runtime, presence: Presence) -> None:
        """Returns after a drain, once every job has ended or is back in the queue."""
        free = threading.Semaphore(runtime.settings.slots)

        def run(attempt: Attempt, npu: Npu | None) -> None:
            with logs.about(job_id=attempt.job_id, attempt=attempt.number):
                try:
                    run_job(attempt, runtime, self._stopping, npu)
                except Exception:
                    log.exception("Job %s: cannot store its result; it will be run again", attempt.job_id)
                finally:
                    if npu:
                        runtime.npus.give_back(npu)
                    free.release()
                    self.wake()

        with ThreadPoolExecutor(runtime.settings.slots, thread_name_prefix="slot") as pool:
            while True:
                self._woken.clear()
                if self.draining.is_set():
                    break
                if free.acquire(blocking=False):
                    if attempt := self._claim(presence, runtime.npus.has_free()):
                        pool.submit(run, attempt, runtime.npus.take() if attempt.settings.executor == "npu" else None)
                        continue
                    free.release()
                self._woken.wait(runtime.settings.poll_seconds)  # a wake-up is only a hint, and may be lost
            presence.become("draining")

    def _claim(self, presence: Presence, has_free_npu: bool) -> Attempt | None:
        worker = presence.announcement
        try:
            return self._queue.claim(worker if has_free_npu else replace(worker, offers=worker.offers | {"npu": []}))
        except Exception as error:
            log.warning("Cannot claim a job: %s", error.__cause__ or error)
            return None
