"""Puts the API together."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI
from fastapi.responses import PlainTextResponse
from starlette.concurrency import run_in_threadpool

from app import openapi, problems
from app.access import require_token
from app.routes import about, jobs, results
from app.service import API_PREFIX, Service
from npubolt import __version__

_log = logging.getLogger(__name__)
_BLOB_SWEEP_SECONDS = 3600
_HOME = f"""\
npubolt {__version__} compiles and runs Ascend NPU kernels. This server has an API and no browser app.

    npubolt run add.py
    curl -H "Authorization: Bearer $TOKEN" -F file=@add.py "$URL{API_PREFIX}/jobs?wait=60"

{API_PREFIX}/openapi.json describes the API.
"""


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(_sweep(service))
        with service.watcher.listening():
            yield
        sweeper.cancel()

    app = FastAPI(
        title="npubolt",
        summary="Compile Triton and MLIR kernels for Ascend NPUs and run them on a simulated AI Core",
        version=__version__,
        lifespan=lifespan,
        openapi_url=f"{API_PREFIX}/openapi.json",
        # Both pages would load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        responses=openapi.PROBLEM_RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for router in (jobs.router, results.router, about.router):
        app.include_router(router, prefix=API_PREFIX, dependencies=[Depends(require_token)])
    app.include_router(about.public_router, prefix=API_PREFIX)
    app.add_route("/", lambda _request: PlainTextResponse(_HOME), include_in_schema=False)
    problems.install(app)
    openapi.install(app)
    return app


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
