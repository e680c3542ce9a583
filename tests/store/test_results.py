from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from store.content import dumps
from store.errors import NotFound
from tests.store.samples import add_compilation, blob_files, dump, submit


def test_an_unchanged_pass_shows_the_dump_before_it(store):
    job_id = submit(store)
    add_compilation(store.queue.claim())
    assert [entry.changed for entry in store.results.passes(job_id, 0)] == [True, True, False]
    assert [store.results.dump(job_id, 0, index).ir for index in range(3)] == ["add before", "add after", "add after"]
    with pytest.raises(NotFound, match="no pass 3"):
        store.results.dump(job_id, 0, 3)


def test_one_pass_loads_without_the_other_frames(store, monkeypatch):
    monkeypatch.setattr(dumps, "FRAME_BYTES", 1)
    job_id = submit(store)
    add_compilation(store.queue.claim())
    [frame], _ = dumps.pack({1: dump("add after")})
    [needed] = store.blobs.stage([frame])
    for path in blob_files(store):
        if path.stem != needed.sha256:
            path.unlink()
    assert store.results.dump(job_id, 0, 2) == dump("add after")


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.dictionaries(st.integers(0, 30), st.text(max_size=100)), st.integers(1, 600))
def test_packing_keeps_every_dump(texts, frame_bytes):
    with patch.object(dumps, "FRAME_BYTES", frame_bytes):
        frames, positions = dumps.pack({index: dump(text) for index, text in texts.items()})
    latest = None
    for index in range(32):
        latest = texts.get(index, latest)
        position = dumps.locate(positions, index)
        assert (position and dumps.unpack(frames[position.frame], position).ir) == latest


def test_a_cached_compilation_is_shared_and_not_copied(store):
    first, second = submit(store), submit(store)
    add_compilation(store.queue.claim(), bundle=b"bundle", cache_key="key")
    stored = blob_files(store)
    attempt = store.queue.claim()
    assert attempt.reuse_compilation("other") is None
    assert attempt.reuse_compilation("key") == (0, b"bundle")
    assert blob_files(store) == stored
    assert [store.jobs.get(job_id).compilations[0].cached for job_id in (first, second)] == [False, True]
    assert store.results.artifacts(second) == store.results.artifacts(first)


def test_the_first_writer_of_a_key_wins_and_the_second_keeps_its_own(store):
    job_id = submit(store)
    attempt = store.queue.claim()
    add_compilation(attempt, "first", bundle=b"first", cache_key="key")
    add_compilation(attempt, "second", bundle=b"second", cache_key="key")
    assert attempt.reuse_compilation("key") == (2, b"first")
    assert [store.results.dump(job_id, n, 0).ir for n in range(3)] == ["first before", "second before", "first before"]


def test_a_jobs_own_artifacts_cannot_pose_as_its_source_or_compilations(store):
    job_id = submit(store)
    attempt = store.queue.claim()
    attempt.add_artifacts({"source/add.py": b"other"})
    attempt.add_artifacts({"compilations/0/final.mlir": b"other"})
    names = [artifact.name for artifact in store.results.artifacts(job_id)]
    assert names == ["files/compilations/0/final.mlir", "files/source/add.py", "source/add.py"]
