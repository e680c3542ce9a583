"""Compares passes, files and whole compilations."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from npubolt.errors import TooLarge
from npubolt.files import format_size
from npubolt.models.comparison import Diff, Divergence, PassPair
from npubolt.models.result import Pass, PassDump
from store.content import diff, dumps
from store.history.results import Results

FILE_BYTES = 4_000_000


class Side(NamedTuple):
    job_id: str
    compilation: int


class Comparisons:
    def __init__(self, results: Results) -> None:
        self._results = results

    def of_passes(self, before: Side, before_index: int, after: Side, after_index: int, *, masked: bool) -> Diff:
        """The index -1 stands for the nothing that comes before the input."""
        if before == after and before_index >= 0:
            old, new = self._results.dumps_after(*after, [before_index, after_index])
            return _diff(old, new, masked)
        new = self._results.dump(*after, after_index)
        return _diff(self._results.dump(*before, before_index) if before_index >= 0 else _unlocated(""), new, masked)

    def of_files(self, before_job: str, before_name: str, after_job: str, after_name: str) -> Diff:
        new = self._text(after_job, after_name)
        return _diff(self._text(before_job, before_name), new, masked=False)

    def of_compilations(self, before: Side, after: Side) -> Divergence:
        """Reads no dump."""
        new_passes, old_passes = self._results.passes(*after), self._results.passes(*before)
        old_dumps, new_dumps = self._results.positions(*before), self._results.positions(*after)
        pairs = []
        old_index = new_index = 0
        for old, new in _aligned(old_passes, new_passes):
            old_index, new_index = old.index if old else old_index, new.index if new else new_index
            if (old and old.changed) or (new and new.changed):
                equal = _digest(old_dumps, old_index) == _digest(new_dumps, new_index)
                pairs.append(
                    PassPair(before=old, after=new, before_index=old_index, after_index=new_index, equal=equal)
                )
        same_ir = bool(old_dumps) and _digest(old_dumps, 0) == _digest(new_dumps, 0)
        return Divergence(
            pairs=pairs,
            first=next((number for number, pair in enumerate(pairs) if not pair.equal), None),
            same_inputs=same_ir and self._commands(before) == self._commands(after),
        )

    def _commands(self, side: Side) -> list[str]:
        name = f"compilations/{side.compilation}/compile.sh"
        return [artifact.sha256 for artifact in self._results.artifacts(side.job_id, name)]

    def _text(self, job_id: str, name: str) -> PassDump:
        artifact, chunks = self._results.open_artifact(job_id, name)
        if artifact.size > FILE_BYTES:
            raise TooLarge(f"{name!r} is past the {format_size(FILE_BYTES)} that can be compared. Download it instead.")
        return _unlocated(b"".join(chunks).decode("utf-8-sig", "replace").replace("\r\n", "\n").removesuffix("\n"))


def _unlocated(text: str) -> PassDump:
    return PassDump(ir=text, sources=[], lines=[])


def _diff(before: PassDump, after: PassDump, masked: bool) -> Diff:
    changes = diff.changes(diff.lines_of(before.ir, masked=masked), diff.lines_of(after.ir, masked=masked))
    return Diff(before=before, after=after, changes=changes)


def _digest(positions: Sequence[dumps.Position], index: int) -> str | None:
    position = dumps.locate(positions, index)
    return position.digest if position else None


def _aligned(before: Sequence[Pass], after: Sequence[Pass]) -> Iterator[tuple[Pass | None, Pass | None]]:
    """Options add and drop passes, so the two lists are matched by name."""
    old = new = 0
    for change in diff.changes([entry.name for entry in before], [entry.name for entry in after]):
        yield from zip(before[old : change.before_start], after[new : change.after_start], strict=True)
        yield from ((entry, None) for entry in before[change.before_start : change.before_end])
        yield from ((None, entry) for entry in after[change.after_start : change.after_end])
        old, new = change.before_end, change.after_end
    yield from zip(before[old:], after[new:], strict=True)
