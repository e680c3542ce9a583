"""What the service accepts, and whether it works."""

import logging
from collections.abc import Callable
from typing import get_args

from fastapi import APIRouter, HTTPException
from fastapi.responses import PlainTextResponse

from app.access import OBSERVERS_ONLY
from app.service import CurrentService
from npubolt import __version__
from npubolt.models.capabilities import Health, Limits, OfferedToolchain, Option, Target
from npubolt.models.request import Executor
from npubolt.models.workers import QueueState, Readiness, Worker
from store.work.workers import refusal

log = logging.getLogger(__name__)

router = APIRouter(tags=["service"])
public_router = APIRouter(tags=["service"])


@router.get("/targets")
async def list_targets(service: CurrentService) -> list[Target]:
    """The chips that some worker's compiler knows."""
    workers = await service.workers()
    return list({target.name: target for worker in workers[::-1] for target in worker.capabilities.targets}.values())


@router.get("/options")
async def list_options(service: CurrentService) -> list[Option]:
    """The compiler options that a job may set."""
    workers = await service.workers()
    return list({option.name: option for worker in workers[::-1] for option in worker.capabilities.options}.values())


@router.get("/toolchains")
async def list_toolchains(service: CurrentService) -> list[OfferedToolchain]:
    """The compilers that a job may choose."""
    workers = await service.workers()
    return list({choice.name: choice for worker in workers[::-1] for choice in worker.capabilities.choices}.values())


@router.get("/executors")
async def list_executors(service: CurrentService) -> list[Executor]:
    """What some worker can run launches on."""
    offered = {name for worker in await service.workers() for name in worker.offers.get("executor", ())}
    return [name for name in get_args(Executor) if name in offered]


@router.get("/versions")
async def read_versions(service: CurrentService) -> dict[str, str]:
    """The versions of the workers' compiler packages."""
    return (await service.workers())[0].capabilities.versions


@router.get("/limits")
async def read_limits(service: CurrentService) -> Limits:
    """The most that one job may send and use."""
    return service.store.settings.limits


@router.get("/workers", dependencies=OBSERVERS_ONLY)
def list_workers(service: CurrentService) -> list[Worker]:
    """The workers that have been heard from lately. For the server's admins."""
    return service.store.workers.report()


@router.get("/queue", dependencies=OBSERVERS_ONLY)
def read_queue(service: CurrentService) -> QueueState:
    """The jobs that wait for a worker. For the server's admins."""
    return service.store.jobs.queue_state()


@router.get("/metrics", dependencies=OBSERVERS_ONLY, response_class=PlainTextResponse)
def read_metrics(service: CurrentService) -> PlainTextResponse:
    """For Prometheus. For the server's admins."""
    return PlainTextResponse(service.metrics.render(), media_type="text/plain; version=0.0.4")


@public_router.get("/health")
def read_health(service: CurrentService) -> Health:
    """Needs no token. Fails if the database does not answer, or if every worker refuses jobs."""
    workers = service.store.workers.known()
    if refusal(workers):
        raise HTTPException(503, "The worker takes no jobs. The server's log, or the answer to a submission, says why.")
    return Health(status="ok" if workers else "starting", version=__version__)


@public_router.get("/ready")
def read_readiness(service: CurrentService) -> Readiness:
    """Needs no token. Fails, naming the part, unless the database, the artifacts and the disk work."""
    store = service.store
    checks: dict[str, Callable[[], object]] = {
        "database": store.workers.known,
        "artifacts": store.blobs.check,
        "disk": store.require_room,
    }
    if failed := [name for name, check in checks.items() if not _works(name, check)]:
        raise HTTPException(503, f"Not ready: {', '.join(failed)}. The server's log says why.")
    optional = {"broker": service.check_broker} if service.check_broker else {}  # workers find jobs without it too
    degraded = [name for name, check in optional.items() if not _works(name, check)]
    return Readiness(checks=[name for name in checks | optional if name not in degraded], degraded=degraded)


def _works(name: str, check: Callable[[], object]) -> bool:
    try:
        check()
    except Exception as error:
        log.warning("The check of the %s fails: %s", name, error.__cause__ or error)
        return False
    return True
