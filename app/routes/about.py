"""What the service accepts, and whether it works."""

from fastapi import APIRouter, HTTPException

from app.service import CurrentService
from npubolt import __version__
from npubolt.toolchain import Health, Limits, Option, Target

router = APIRouter(tags=["service"])
public_router = APIRouter(tags=["service"])


@router.get("/targets")
async def list_targets(service: CurrentService) -> list[Target]:
    """The chips that the compiler knows."""
    return (await service.announcement()).toolchain.targets


@router.get("/options")
async def list_options(service: CurrentService) -> list[Option]:
    """The compiler options that a job may set."""
    return (await service.announcement()).toolchain.options


@router.get("/versions")
async def read_versions(service: CurrentService) -> dict[str, str]:
    """The versions of the toolchain's packages."""
    return (await service.announcement()).toolchain.versions


@router.get("/limits")
async def read_limits(service: CurrentService) -> Limits:
    """The most that one job may send and use."""
    return service.store.settings.limits


@public_router.get("/health")
def read_health(service: CurrentService) -> Health:
    """Needs no token. Fails if the database does not answer, or if the worker refuses jobs."""
    announcement = service.store.queue.announcement()
    if announcement and announcement.problem:
        raise HTTPException(503, "The worker takes no jobs. The server's log, or the answer to a submission, says why.")
    return Health(status="ok" if announcement else "starting", version=__version__)
