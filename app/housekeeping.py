"""What the API does between requests. It needs no broker, and any number of processes may do it at once."""

import asyncio
import logging
import time

from starlette.concurrency import run_in_threadpool

from app.service import Service
from store.errors import is_disk_full, is_outage

log = logging.getLogger(__name__)

_SLEPT_SECONDS = 60
_RETENTION_SECONDS = 300
_BLOB_SWEEP_SECONDS = 3600


async def sweep_queue(service: Service) -> None:
    store = service.store
    watching_since = last_round = time.time()
    while True:
        if time.time() - last_round > _SLEPT_SECONDS:  # the host was suspended, and its workers with it
            watching_since = time.time()
        last_round = time.time()
        try:
            if await run_in_threadpool(store.queue.sweep):
                service.wake_worker()
            await run_in_threadpool(store.queue.end_stranded, last_round - watching_since)
            await run_in_threadpool(store.keep_spare_room)
            service.stalled = await run_in_threadpool(store.is_full)
        except Exception as error:
            service.stalled = is_disk_full(error)
            is_known = service.stalled or is_outage(error)
            log.error("The sweeper failed, and will try again: %s", error, exc_info=not is_known)
            watching_since = time.time()
            await asyncio.sleep(store.settings.lease_seconds / 2)  # workers get to renew their leases first
        await asyncio.sleep(min(store.settings.lease_seconds, 20) / 10)


async def tidy(service: Service) -> None:
    store = service.store
    next_blob_sweep = 0.0
    while True:
        try:
            if time.monotonic() > next_blob_sweep:
                await run_in_threadpool(store.workers.forget_departed)
                await run_in_threadpool(store.blobs.free_abandoned)
                await run_in_threadpool(store.blobs.measure)
                next_blob_sweep = time.monotonic() + _BLOB_SWEEP_SECONDS
            await run_in_threadpool(store.retention.enforce, lambda: service.watcher.closing)
        except Exception as error:
            log.error("Cannot remove old jobs and files now: %s", error, exc_info=not is_outage(error))
        await asyncio.sleep(_RETENTION_SECONDS)
