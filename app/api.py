"""Puts the API together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI

from app import housekeeping, openapi, pages, problems
from app.access import guard
from app.middleware import Observed
from app.prefix import Prefixed
from app.routes import (
    about,
    comparisons,
    inquiries,
    jobs,
    people,
    profiles,
    recordings,
    results,
    session,
    shares,
    tokens,
)
from app.service import API_PREFIX, Service
from npubolt import __version__


def create_app(service: Service) -> FastAPI:
    app = create_api()
    app.state.service = service
    app.add_middleware(Observed)
    app.add_middleware(Prefixed, prefix=service.store.settings.path_prefix)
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
    for routes in (jobs, results, inquiries, profiles, recordings, comparisons, shares, session, tokens, people, about):
        app.include_router(routes.router, prefix=API_PREFIX, dependencies=[Depends(guard)])
    app.include_router(about.public_router, prefix=API_PREFIX)
    problems.install(app)
    openapi.install(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    chores = (service.watcher.listen(), housekeeping.sweep_queue(service), housekeeping.tidy(service))
    tasks = [asyncio.create_task(chore) for chore in chores]
    yield
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
