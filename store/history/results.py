"""The large results of a job, read one at a time: passes, dumps and artifacts."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from sqlalchemy import CompoundSelect, Text, case, cast, literal, select, union_all
from sqlalchemy.orm import Session

from npubolt.models.comparison import Occurrences
from npubolt.models.result import Artifact, Pass, PassDump
from store.backend import Backend, no_such_job
from store.content import dumps
from store.errors import NotFound
from store.tables import BlobRow, CompilationFileRow, CompilationRow, JobCompilationRow, JobFileRow, JobRow


class Results:
    def __init__(self, backend: Backend) -> None:
        self._database = backend.database
        self._blobs = backend.blobs

    def passes(self, job_id: str, compilation: int) -> list[Pass]:
        with self._database.read() as session:
            return [Pass.model_validate(entry) for entry in _compilation(session, job_id, compilation).passes]

    def dump(self, job_id: str, compilation: int, pass_index: int) -> PassDump:
        return self.dumps_after(job_id, compilation, [pass_index])[0]

    def dumps_after(self, job_id: str, compilation: int, pass_indices: Sequence[int]) -> list[PassDump]:
        """Neighbours mostly share a frame, which is then read once."""
        with self._database.read() as session:
            row = _compilation(session, job_id, compilation)
            positions = [_position(row, compilation, index) for index in pass_indices]
            numbers = {position.frame for position in positions}
            files = {number: session.get_one(CompilationFileRow, (row.id, "frame", str(number))) for number in numbers}
        frames = {number: self._blobs.read(file.sha256) for number, file in files.items()}
        return [dumps.unpack(frames[position.frame], position) for position in positions]

    def positions(self, job_id: str, compilation: int) -> list[dumps.Position]:
        with self._database.read() as session:
            return _positions(_compilation(session, job_id, compilation))

    def search(self, job_id: str, compilation: int, text: str) -> list[Occurrences]:
        """Holds one frame at a time."""
        with self._database.read() as session:
            row = _compilation(session, job_id, compilation)
            positions = _positions(row)
            files = session.scalars(select(CompilationFileRow).filter_by(compilation_id=row.id, role="frame"))
            frames = {int(file.name): file.sha256 for file in files}
        found: list[Occurrences] = []
        for number, group in groupby(positions, key=lambda position: position.frame):
            frame = self._blobs.read(frames[number])
            for position in group:
                count = frame.count(text.encode(), position.start, position.text_end)
                if count != (found[-1].count if found else 0):
                    found.append(Occurrences(index=position.pass_index, count=count))
        return found

    def artifacts(self, job_id: str, name: str | None = None) -> list[Artifact]:
        files = _files(job_id).subquery()
        query = select(files.c.name, BlobRow.size, BlobRow.sha256).join(files, files.c.sha256 == BlobRow.sha256)
        with self._database.read() as session:
            _require_job(session, job_id)
            rows = session.execute(query.order_by(files.c.name) if name is None else query.where(files.c.name == name))
            return [Artifact(name=name, size=size, sha256=sha256) for name, size, sha256 in rows]

    def open_artifact(self, job_id: str, name: str) -> tuple[Artifact, Iterator[bytes]]:
        found = self.artifacts(job_id, name)
        if not found:
            raise NotFound(f"Job {job_id} has no artifact {name!r}.")
        return found[0], self.chunks(found[0])

    def chunks(self, artifact: Artifact) -> Iterator[bytes]:
        return self._blobs.chunks(artifact.sha256)


def _positions(row: CompilationRow) -> list[dumps.Position]:
    return [dumps.Position(*fields) for fields in row.dumps]


def _position(row: CompilationRow, compilation: int, pass_index: int) -> dumps.Position:
    """Reads the list of passes, which can have thousands, only for an index past the last dump."""
    positions = _positions(row)
    position = dumps.locate(positions, pass_index)
    if position is None or (pass_index > positions[-1].pass_index and pass_index >= len(row.passes)):
        raise NotFound(f"Compilation {compilation} has no pass {pass_index}: it has {len(row.passes)}, from 0.")
    return position


def _files(job_id: str) -> CompoundSelect[str, str]:
    own_name = case((JobFileRow.submitted, literal("source/") + JobFileRow.name), else_=JobFileRow.name)
    compiled_name = literal("compilations/") + cast(JobCompilationRow.position, Text) + "/" + CompilationFileRow.name
    return union_all(
        select(own_name.label("name"), JobFileRow.sha256).where(JobFileRow.job_id == job_id),
        select(compiled_name, CompilationFileRow.sha256).where(
            JobCompilationRow.job_id == job_id,
            JobCompilationRow.compilation_id == CompilationFileRow.compilation_id,
            CompilationFileRow.role == "artifact",
        ),
    )


def _compilation(session: Session, job_id: str, position: int) -> CompilationRow:
    row = session.scalar(select(CompilationRow).join(JobCompilationRow).filter_by(job_id=job_id, position=position))
    if row is None:
        _require_job(session, job_id)
        raise NotFound(f"Job {job_id} has no compilation {position}.")
    return row


def _require_job(session: Session, job_id: str) -> None:
    if session.scalar(select(JobRow.number).filter_by(id=job_id)) is None:
        raise no_such_job(job_id)
