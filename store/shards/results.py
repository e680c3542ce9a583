"""Adds a shard's events and compilations to those of its job, under the job's numbers."""

from collections.abc import Mapping

from sqlalchemy import delete, func, select

from npubolt.models.events import EventData, Stdout
from npubolt.models.result import Compilation, Finding, Launch, TestResult
from store.backend import JobChange
from store.tables import EventRow, JobCompilationRow

_OUTPUT_CHARACTERS = 16_000_000
"""Once a job has so much, it takes no more from its shards."""
_OUTPUT_LEFT_OUT = Stdout(text="[The output of a shard is left out, since the job has too much.]\n")


def move_results(shard: JobChange, whole: JobChange, profiles: Mapping[int, int]) -> dict[int, int]:
    """`profiles` has the job's number for each of the shard's. Returns the same for compilations."""
    of_whole = select(func.count(), func.sum(func.length(EventRow.json))).filter_by(job_id=whole.job.id)
    first_launch, _ = whole.session.execute(of_whole.where(EventRow.name == "launch")).one()
    _, printed = whole.session.execute(of_whole.where(EventRow.name == "stdout")).one()
    has_room = (printed or 0) < _OUTPUT_CHARACTERS
    known = {_gist(finding) for finding in whole.events("finding") if isinstance(finding, Finding)}
    compilations, new = _move_compilations(shard, whole)
    positions = iter(compilations)
    moved: list[EventData] = [] if has_room else [_OUTPUT_LEFT_OUT]
    for event in shard.events():
        match event:
            case Compilation() if next(positions) in new:
                moved.append(event)
            case Launch():
                event.compilation = compilations[event.compilation]
                event.profile = None if event.profile is None else profiles.get(event.profile)
                moved.append(event)
            case Finding() if _gist(event) not in known:
                event.compilation = None if event.compilation is None else compilations[event.compilation]
                event.launch = None if event.launch is None else first_launch + event.launch
                moved.append(event)
            case Stdout() if has_room:
                moved.append(event)
            case TestResult():
                moved.append(event)
    whole.record(moved)
    return compilations


def _gist(finding: Finding) -> str:
    """Every shard imports the same files and may warn of the same kernel. An error is new once in each test."""
    return finding.model_dump_json(exclude={"compilation", "launch", *["test"] * (finding.severity != "error")})


def _move_compilations(shard: JobChange, whole: JobChange) -> tuple[dict[int, int], set[int]]:
    """Also says which of the shard's the job lacked. Shards that share a run of the compiler share its number."""

    def links(job_id: str) -> list[int]:
        query = select(JobCompilationRow.compilation_id).filter_by(job_id=job_id)
        return list(whole.session.scalars(query.order_by(JobCompilationRow.position)))

    earlier = links(whole.job.id)
    positions = {compilation_id: position for position, compilation_id in enumerate(earlier)}
    numbers = {}
    new: set[int] = set()
    for own, compilation_id in enumerate(links(shard.job.id)):
        if compilation_id not in positions:
            position = positions[compilation_id] = len(earlier) + len(new)
            whole.session.add(JobCompilationRow(job_id=whole.job.id, position=position, compilation_id=compilation_id))
            new.add(own)
        numbers[own] = positions[compilation_id]
    whole.session.execute(delete(JobCompilationRow).filter_by(job_id=shard.job.id))
    return numbers, new
