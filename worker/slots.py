"""A worker's loop: claim jobs and run a few at once."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from npubolt.models.workers import WorkerState
from store import logs
from store.store import Store
from store.work.attempt import Attempt
from worker.job import run_job
from worker.npus import Npu
from worker.presence import Presence
from worker.runtime import Runtime

log = logging.getLogger(__name__)


class Slots:
    def __init__(self, store: Store, wake_others: Callable[[], None] = lambda: None) -> None:
        self._store = store
        self._wake_others = wake_others
        self._can_store = False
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
                    if attempt.settings.shards and not attempt.shard:
                        self._wake_others()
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
                if self._is_ready(runtime, presence) and free.acquire(blocking=False):
                    if attempt := self._claim(presence, runtime.npus.has_free()):
                        pool.submit(run, attempt, runtime.npus.take() if attempt.settings.traits.needs_device else None)
                        continue
                    free.release()
                self._woken.wait(runtime.settings.poll_seconds)  # a wake-up is only a hint, and may be lost
            presence.become("draining")

    def _is_ready(self, runtime: Runtime, presence: Presence) -> bool:
        """A worker that cannot keep files would take the jobs of those that can, and fail them all."""
        problem = self._obstacle(runtime)
        state: WorkerState = "paused" if problem else "ready"
        if (state, problem) != (presence.announcement.state, presence.announcement.problem):
            presence.become(state, problem)
            if problem:
                log.error(problem)
            else:
                log.info("Ready, with %d slots", runtime.settings.slots)
        return not problem

    def _obstacle(self, runtime: Runtime) -> str | None:
        try:
            if not runtime.has_room() or self._store.is_full():
                return "The worker takes no jobs while its disk is full."
            if not self._can_store:  # only until it has worked once: a running job waits out a later outage
                self._store.blobs.check()
                self._can_store = True
        except OSError as error:
            log.warning("Cannot use the disk or the store of artifacts: %s", error.__cause__ or error)
            return "The worker takes no jobs while it cannot store files. Its log has the cause."
        return None

    def _claim(self, presence: Presence, has_free_npu: bool) -> Attempt | None:
        worker = presence.announcement
        if not has_free_npu:
            worker = replace(worker, offers=worker.offers | {"npu": []})
        try:
            return self._store.queue.claim(worker)
        except Exception as error:
            log.warning("Cannot claim a job: %s", error.__cause__ or error)
            return None
