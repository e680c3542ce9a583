"""Adds a shard's artifacts to those of its job. A sandbox chose their names and contents, so they may be anything."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import accumulate

from pydantic import ValidationError
from sqlalchemy import select

from npubolt.formats.junit import JUNIT_ARTIFACT
from npubolt.models.profile import MOST_PROFILES, MOST_TRIALS, TUNINGS_ARTIFACT, Tuning, Tunings
from store.backend import JobChange
from store.content.blobs import Blob, Blobs
from store.tables import BlobRow, JobFileRow

_OF_A_PROFILE = re.compile(r"profiles/(0|[1-9][0-9]{0,8})/(.+)")
_OF_A_SHARD = re.compile(r"shards/[0-9]+/(.+)")
_NEVER_UNITED = ("shards/", "profiles/", "source/", "compilations/", JUNIT_ARTIFACT)
_TUNINGS_BYTES = 4_000_000


def profile_numbers(shard: JobChange, whole: JobChange) -> dict[int, int]:
    """The job's number for each of the shard's profiles for which it has room."""

    def numbers(change: JobChange) -> list[int]:
        return sorted({int(found[1]) for file in _files(change) if (found := _OF_A_PROFILE.fullmatch(file.name))})

    return dict(zip(numbers(shard), range(max(numbers(whole), default=-1) + 1, MOST_PROFILES), strict=False))


def move(shard: JobChange, whole: JobChange, number: int, profiles: Mapping[int, int]) -> None:
    """All but profiles go to the shard's own folder, until `unite`."""
    for file in _files(shard):
        if found := _OF_A_PROFILE.fullmatch(file.name):
            if int(found[1]) in profiles:
                _link(whole, f"profiles/{profiles[int(found[1])]}/{found[2]}", file.sha256)
        elif file.name != TUNINGS_ARTIFACT:
            _link(whole, f"shards/{number}/{file.name}", file.sha256)


def unite(whole: JobChange) -> None:
    """A file about which no two shards differ gets the name that it would have had without them."""
    files = {file.name: file for file in _files(whole)}
    versions = defaultdict(list)
    for name, file in files.items():
        if (found := _OF_A_SHARD.fullmatch(name)) and not found[1].startswith(_NEVER_UNITED):
            versions[found[1]].append(file)
    for name, copies in versions.items():
        if name not in files and len({copy.sha256 for copy in copies}) == 1:
            _link(whole, name, copies[0].sha256)
            for copy in copies:
                whole.session.delete(copy)


def move_tunings(
    shard: JobChange, whole: JobChange, blobs: Blobs, profiles: Mapping[int, int], compilations: Mapping[int, int]
) -> None:
    if not (added := _tunings(shard, blobs)):
        return
    for trial in (trial for tuning in added for trial in tuning.trials):
        trial.profile = None if trial.profile is None else profiles.get(trial.profile)
        trial.compilation = None if trial.compilation is None else compilations.get(trial.compilation)
    tunings = _tunings(whole, blobs) + added
    before = accumulate((len(tuning.trials) for tuning in tunings), initial=0)
    kept = [tuning for tuning, trials in zip(tunings, before, strict=False) if trials < MOST_TRIALS]
    write(whole, blobs, TUNINGS_ARTIFACT, Tunings(tunings=kept).model_dump_json().encode())


def write(change: JobChange, blobs: Blobs, name: str, content: bytes) -> None:
    blob = Blob.of(content)
    blobs.keep(change.session, [blob])
    _link(change, name, blob.sha256)


def _link(change: JobChange, name: str, sha256: str) -> None:
    if replaced := change.session.get(JobFileRow, (change.job.id, False, name)):
        change.dropped_blobs.append(replaced.sha256)
        replaced.sha256 = sha256
    else:
        change.session.add(JobFileRow(job_id=change.job.id, submitted=False, name=name, sha256=sha256))


def _files(change: JobChange) -> list[JobFileRow]:
    return list(change.session.scalars(select(JobFileRow).filter_by(job_id=change.job.id, submitted=False)))


def _tunings(change: JobChange, blobs: Blobs) -> list[Tuning]:
    """A table that the job wrote over counts as empty."""
    file = change.session.get(JobFileRow, (change.job.id, False, TUNINGS_ARTIFACT))
    if not file or change.session.get_one(BlobRow, file.sha256).size > _TUNINGS_BYTES:
        return []
    try:
        return Tunings.model_validate_json(blobs.read(file.sha256)).tunings
    except ValidationError:
        return []
