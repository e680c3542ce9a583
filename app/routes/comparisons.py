"""What a pass changed, and how two jobs differ."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.routes.parameters import Index, JobId
from app.service import CurrentService
from npubolt.models.comparison import Diff, Divergence, Occurrences
from store.history.comparisons import Side

router = APIRouter(prefix="/jobs/{job_id}", tags=["comparisons"])

Against = Annotated[str | None, Query(description="The job on the `before` side. By default, this one.")]
AgainstIndex = Annotated[int | None, Query(ge=0, lt=2**31, description="Its place on the `before` side.")]


@router.get("/compilations/{compilation}/passes/{index}/diff")
def diff_pass(
    job_id: JobId,
    compilation: Index,
    index: Index,
    service: CurrentService,
    mask: Annotated[bool, Query(description="Take lines that differ only in the names of values as equal.")] = True,
    against: Against = None,
    against_compilation: AgainstIndex = None,
    against_index: AgainstIndex = None,
) -> Diff:
    """The IR after a pass, against that before it, or against any pass of any job."""
    before = Side(against or job_id, compilation if against_compilation is None else against_compilation)
    before_index = index - 1 if against_index is None else against_index
    return service.store.comparisons.of_passes(before, before_index, Side(job_id, compilation), index, masked=mask)


@router.get("/compilations/{compilation}/search")
def search_passes(
    job_id: JobId,
    compilation: Index,
    text: Annotated[str, Query(min_length=1, max_length=500)],
    service: CurrentService,
) -> list[Occurrences]:
    """The passes that change how often a text occurs. It appears in the first, and vanishes at a count of 0."""
    return service.store.results.search(job_id, compilation, text)


@router.get("/compilations/{compilation}/divergence")
def find_divergence(
    job_id: JobId,
    compilation: Index,
    service: CurrentService,
    against: Against = None,
    against_compilation: AgainstIndex = None,
) -> Divergence:
    """Two compilations, pass by pass, and the first pass after which their IR differs."""
    before = Side(against or job_id, compilation if against_compilation is None else against_compilation)
    return service.store.comparisons.of_compilations(before, Side(job_id, compilation))


@router.get("/diffs/{name:path}")
def diff_artifact(
    job_id: JobId, name: str, service: CurrentService, against: Against = None, against_name: str | None = None
) -> Diff:
    """A text artifact against another, which by default has the same name."""
    return service.store.comparisons.of_files(against or job_id, against_name or name, job_id, name)
