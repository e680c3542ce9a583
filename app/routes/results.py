"""A job's passes and artifacts."""

from pathlib import PurePosixPath
from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from app import reproducer
from app.access import CurrentAccess
from app.routes.parameters import Index, JobId
from app.routes.typed_artifacts import read_artifact
from app.service import CurrentService
from npubolt.memory import MEMORY_ARTIFACT, MemoryPlan
from npubolt.models.result import Artifact, Pass, PassDump
from store.errors import NotFound

router = APIRouter(prefix="/jobs/{job_id}", tags=["results"])

_BYTES = "application/octet-stream"
_ZIP = "application/zip"


@router.get("/compilations/{compilation}/passes")
def list_passes(job_id: JobId, compilation: Index, service: CurrentService) -> list[Pass]:
    """Every pass of one compilation, in the order in which they ran."""
    return service.store.results.passes(job_id, compilation)


@router.get("/compilations/{compilation}/passes/{index}")
def read_pass(job_id: JobId, compilation: Index, index: Index, service: CurrentService) -> PassDump:
    """The whole module after a pass, with the source lines of each of its lines."""
    return service.store.results.dump(job_id, compilation, index)


@router.get("/compilations/{compilation}/memory")
def read_memory(job_id: JobId, compilation: Index, service: CurrentService) -> MemoryPlan:
    """Where the compiler put each buffer in on-chip memory, and for how long."""
    name = f"compilations/{compilation}/{MEMORY_ARTIFACT}"
    if not service.store.results.artifacts(job_id, name):
        raise NotFound(f"Compilation {compilation} has no memory plan. It is made by the pass hivm-plan-memory.")
    return read_artifact(service, job_id, name, MemoryPlan, "memory plan")


@router.get("/artifacts")
def list_artifacts(job_id: JobId, service: CurrentService) -> list[Artifact]:
    """The submitted files (under `source/`), each compilation's files, and the job's outputs."""
    return service.store.results.artifacts(job_id)


@router.get("/artifacts/{name:path}", response_class=StreamingResponse, responses={200: {"content": {_BYTES: {}}}})
def download_artifact(job_id: JobId, name: str, service: CurrentService) -> StreamingResponse:
    """An artifact's bytes. Users wrote them, so a browser is told to save them and never to show or run them."""
    artifact, chunks = service.store.results.open_artifact(job_id, name)
    headers = {
        "Content-Length": str(artifact.size),
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(PurePosixPath(name).name)}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "ETag": f'"{artifact.sha256}"',
    }
    return StreamingResponse(chunks, headers=headers, media_type=_BYTES)


@router.get("/reproducer", response_class=StreamingResponse, responses={200: {"content": {_ZIP: {}}}})
def download_reproducer(job_id: JobId, service: CurrentService, access: CurrentAccess) -> StreamingResponse:
    """A zip file of the job's settings and artifacts, and a README on repeating its compilations by hand."""
    job = access.visible(service.store.jobs.get(job_id))
    offered = [choice for worker in service.store.workers.known() for choice in worker.capabilities.choices]
    chunks = reproducer.archive(job, service.store.results, offered)
    headers = {"Content-Disposition": f'attachment; filename="npubolt-{job.id}.zip"'}
    return StreamingResponse(chunks, headers=headers, media_type=_ZIP)
