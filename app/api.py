"""Puts the API together."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI
from starlette.concurrency import run_in_threadpool

from app import openapi, pages, problems
from app.access import identify
from app.routes import about, comparisons, jobs, results, session
from app.service import API_PREFIX, Service
from npubolt import __version__

_log = logging.getLogger(__name__)
_BLOB_SWEEP_SECONDS = 3600


def create_app(service: Service) -> FastAPI:
    app = create_api()
    app.state.service = service
    pages.install(app)
    return app


def create_api() -> FastAPI:
    """The routes alone, which is enough to describe them."""
    app = FastAPI(
        title="npubolt",
        summary="Compile Triton and MLIR kernels for Ascend NPUs and run them on a simulated AI Core",
        version=__version__,
        lifespan=_lifespan,
        openapi_url=f"{API_PREFIX}/openapi.json",
        # Both pages would load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        responses=openapi.PROBLEM_RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )
    for router in (jobs.router, results.router, comparisons.router, session.router, about.router):
        app.include_router(router, prefix=API_PREFIX, dependencies=[Depends(identify)])
    app.include_router(about.public_router, prefix=API_PREFIX)
    problems.install(app)
    openapi.install(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    sweeper = asyncio.create_task(_sweep(service))
    with service.watcher.listening():
        yield
    sweeper.cancel()


async def _sweep(service: Service) -> None:
    store = service.store
    next_blob_sweep = 0.0
    while True:
        try:
            if await run_in_threadpool(store.queue.sweep):
                service.wake_worker()
            if time.monotonic() > next_blob_sweep:
                next_blob_sweep = time.monotonic() + _BLOB_SWEEP_SECONDS
                await run_in_threadpool(store.blobs.free_abandoned)
        except Exception:
            _log.exception("The sweeper failed, and will try again")
        await asyncio.sleep(store.settings.lease_seconds / 10)
