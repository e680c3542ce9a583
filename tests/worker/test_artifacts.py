import os

import pytest

from worker import artifacts


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "secret").write_text("secret")
    return tmp_path / "outside"


def test_only_regular_files_are_collected(store, claim, tmp_path, outside):
    folder = tmp_path / "artifacts"
    (folder / "输出").mkdir(parents=True)
    (folder / "输出" / "a b.npy").write_bytes(b"values")
    (folder / "file link").symlink_to(outside / "secret")
    (folder / "folder link").symlink_to(outside)
    (folder / "two\nlines").touch()
    (folder / os.fsdecode(b"\xff")).touch()
    os.mkfifo(folder / "pipe")
    attempt = claim()
    assert artifacts.collect(folder, {}, attempt) == 5
    assert {artifact.name for artifact in store.results.artifacts(attempt.job_id)} == {"source/main.py", "输出/a b.npy"}


def test_a_link_in_place_of_the_folder_is_not_followed(store, claim, tmp_path, outside):
    (tmp_path / "artifacts").symlink_to(outside)
    attempt = claim()
    artifacts.collect(tmp_path / "artifacts", {}, attempt)
    assert [artifact.name for artifact in store.results.artifacts(attempt.job_id)] == ["source/main.py"]


def test_files_past_the_cap_are_counted(store, claim, tmp_path, monkeypatch):
    monkeypatch.setattr(artifacts, "MOST_ARTIFACTS", 70)
    (folder := tmp_path / "artifacts").mkdir()
    for number in range(75):
        (folder / str(number)).write_text(str(number))
    attempt = claim()
    assert artifacts.collect(folder, {}, attempt) == 5
    kept = [artifact for artifact in store.results.artifacts(attempt.job_id) if artifact.name.isdigit()]
    assert len(kept) == 70 and all(store.blobs.read(each.sha256) == each.name.encode() for each in kept)
