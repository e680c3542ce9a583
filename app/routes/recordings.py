"""The debugger. A request says where it stands, so the service keeps no sessions."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from app.routes.parameters import JobId
from app.service import CurrentService
from npubolt.debug.debugger import LONGEST_EXPRESSION, Debugger
from npubolt.debug.recording import Damaged
from npubolt.debug.tiles import Window
from npubolt.debug.views import BreakpointView, Move, RecordingSummary, Stop, TileView
from npubolt.errors import BadInput
from npubolt.formats.recording import MOST_FILE_BYTES, RECORDING_ARTIFACT
from store.errors import NotFound
from store.history.results import Results

router = APIRouter(prefix="/jobs/{job_id}/recording", tags=["debugger"])

_MOST_SOURCE_BYTES = 1_000_000
_MOST_BREAKPOINTS = 16
_opening = threading.Lock()

At = Annotated[int, Query(ge=0, description="A position among the recorded instructions of all cores, from 0.")]
Core = Annotated[int | None, Query(ge=0, description="The core in view. By default, that of the instruction at `at`.")]
Expression = Annotated[str, Query(max_length=LONGEST_EXPRESSION, description="As `npubolt debug` takes it.")]
Offset = Annotated[int, Query(ge=0, lt=2**48)]


@router.get("")
def read_recording(job_id: JobId, service: CurrentService) -> RecordingSummary:
    """Which program the job recorded, and its findings."""
    with _opened(service.store.results, job_id) as debugger:
        return debugger.summary()


@router.get("/stop")
def read_stop(
    job_id: JobId,
    service: CurrentService,
    at: At = 0,
    core: Core = None,
    step: Annotated[int | None, Query(ge=1, description="Instead of `at`: a finding's step on `core`.")] = None,
    move: Annotated[Move | None, Query(description="Go on from there.")] = None,
    breakpoint: Annotated[list[str] | None, Query(max_length=_MOST_BREAKPOINTS)] = None,
) -> Stop:
    """The state just after an instruction."""
    with _opened(service.store.results, job_id) as debugger:
        cursor = debugger.at_step(core or 0, step) if step else debugger.cursor(at, core)
        if move is None:
            return debugger.stop(cursor)
        wanted = [debugger.breakpoint(cursor, text) for text in breakpoint or []]
        return debugger.stop(*debugger.move(cursor, move, wanted))


@router.get("/breakpoint")
def check_breakpoint(
    job_id: JobId, service: CurrentService, expression: Expression, at: At = 0, core: Core = None
) -> BreakpointView:
    """Resolves a line, an instruction's name, `finding` or `watch EXPRESSION`."""
    with _opened(service.store.results, job_id) as debugger:
        found = debugger.breakpoint(debugger.cursor(at, core), expression)
        return BreakpointView(text=found.text, hits=len(found.hits), line=found.line)


@router.get("/tile")
def read_tile(
    job_id: JobId,
    service: CurrentService,
    expression: Expression,
    at: At = 0,
    core: Core = None,
    row: Offset = 0,
    column: Offset = 0,
) -> TileView:
    """Up to 64 rows and 32 columns of a variable, a tensor, an operand or any memory."""
    with _opened(service.store.results, job_id) as debugger:
        return debugger.tile(debugger.cursor(at, core), expression, Window(row, column))


@contextmanager
def _opened(results: Results, job_id: str) -> Iterator[Debugger]:
    artifact, _ = results.open_artifact(job_id, RECORDING_ARTIFACT)
    try:
        if artifact.size > MOST_FILE_BYTES:
            raise Damaged
        with _opening:  # a page asks several things at once, and one copy serves them all
            debugger = _debugger(results, job_id, artifact.sha256)
        yield debugger
    except Damaged as error:
        raise NotFound(str(error)) from None
    except BadInput as error:
        raise HTTPException(422, str(error)) from None


@lru_cache(4)
def _debugger(results: Results, job_id: str, _sha256: str) -> Debugger:
    small = {each.name: each for each in results.artifacts(job_id) if each.size <= _MOST_SOURCE_BYTES}

    def read_source(file: str) -> str:
        found = small.get(f"source/{file}")
        return b"".join(results.chunks(found)).decode(errors="replace") if found else ""

    return Debugger(b"".join(results.open_artifact(job_id, RECORDING_ARTIFACT)[1]), read_source)
