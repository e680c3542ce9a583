import json
from pathlib import Path

import pytest

from npubolt.models.result import Compilation, Finding
from tests.store.samples import add_compilation


@pytest.fixture
def job(api):
    job = api.submit(name="soft\nmax", labels={"branch": "main", "commit": "1a2b3c4d5e"}).json()
    attempt = api.claim()
    add_compilation(attempt)
    attempt.append("printed")
    attempt.append(Finding(kind="race", message="A race.", file="add.py", line=1))
    attempt.add_artifacts({"out/y 1.npy": b"output"})
    attempt.finish("failed")
    return job


def test_jobs_lists_a_line_for_each(npubolt, api, job):
    queued = api.submit().json()
    assert [line.split()[:2] for line in npubolt("jobs")[1].splitlines()] == [
        [queued["id"], "queued"],
        [job["id"], "failed"],
    ]
    assert npubolt("jobs", "--label", "branch=main")[1].endswith("soft max  main 1a2b3c4d\n")
    assert len(json.loads(npubolt("jobs", "--limit", "1", "--json")[1])) == 1
    code, output = npubolt("jobs", "--status", "done")
    assert code == 2 and "'passed'" in output


def test_show_takes_a_link(npubolt, api, job):
    code, output = npubolt("show", f"{job['url']}/passes?index=3#top")
    assert code == 0 and output.startswith("printed\n") and "     1 | print(1)" in output
    assert "0 ahead of it" in npubolt("show", api.submit().json()["id"])[1]


def test_show_tells_once_what_is_missing_for_an_npu_binary(npubolt, api):
    job_id = api.submit().json()["id"]
    attempt = api.claim()
    open_end = Compilation(kernel="add", binary="simulator", binary_note="Run `sh finish.sh`.")
    for each in (Compilation(kernel="done", binary="npu"), open_end, open_end.model_copy(update={"kernel": "mul"})):
        attempt.add_compilation(each, [], {}, {"finish.sh": b"hivmc"})
    attempt.finish("passed")
    lines = npubolt("show", job_id)[1].strip().splitlines()
    assert lines[0].endswith("has kernel.o")
    assert lines[3:-2] == [
        "No NPU binary for add, mul, only code for the simulator.",
        "  Run `sh finish.sh`.",
        f"  Get the files with: npubolt download {job_id} compilations/1",
    ]
    assert npubolt(*lines[5].split()[-3:])[1] == f"npubolt-{job_id}/compilations/1/finish.sh\n"


@pytest.mark.parametrize(
    ("words", "cause"), [(["show", ""], "'' is not a job's id"), (["share", "1a2b", "--days", "nan"], "days: Input")]
)
def test_a_mistake_is_named(npubolt, words, cause):
    code, output = npubolt(*words)
    assert code == 2 and cause in output


def test_passes_and_diff(npubolt, job):
    assert [line.split()[2] for line in npubolt("passes", job["url"])[1].splitlines()] == ["input", "inline"]
    assert npubolt("diff", job["id"], "--pass", "inline")[1].splitlines()[-2:] == ["-add before", "+add after"]
    assert "the same" in npubolt("diff", job["id"], job["id"])[1]


def test_download_saves_what_is_asked_and_replaces_nothing_unasked(npubolt, job):
    assert npubolt("download", job["id"])[0] == 0
    assert Path(f"npubolt-{job['id']}/out/y 1.npy").read_bytes() == b"output"
    assert npubolt("download", job["id"], "-o", "some", "*.mlir", "source/")[1].split() == [
        "some/compilations/0/final.mlir",
        "some/source/add.py",
    ]
    Path("some/source/add.py").write_text("edited")
    assert "--force" in npubolt("download", job["id"], "-o", "some")[1]
    assert Path("some/source/add.py").read_text() == "edited"
    assert "Did you mean source/add.py" in npubolt("download", job["id"], "add.py")[1]


@pytest.mark.parametrize("name", ["../up", "..\\up", "C:up"])
def test_an_artifact_stays_in_its_folder(npubolt, api, name):
    job = api.submit().json()
    api.claim().add_artifacts({name: b"x"})
    assert "would land outside" in npubolt("download", job["id"])[1]


def test_cancel_pin_and_delete(npubolt, api):
    job_id = api.submit().json()["id"]
    assert "cancelled" in npubolt("cancel", job_id)[1]
    assert "(pinned)" in npubolt("pin", job_id)[1]
    assert npubolt("delete", job_id) == (0, "")
    assert npubolt("show", job_id)[0] == 2


def test_a_share_link_needs_no_token_and_gets_none(npubolt, job, monkeypatch):
    link = npubolt("share", job["id"])[1].strip()
    with monkeypatch.context() as patch:
        patch.delenv("NPUBOLT_URL")
        patch.setenv("NPUBOLT_TOKEN", "would\nbe refused if it were used")
        assert "A race." in npubolt("show", link)[1]
        assert npubolt("passes", link)[0] == npubolt("download", link)[0] == 0
    assert f"{job['id']} default by admin until" in " ".join(npubolt("shares")[1].split())
    npubolt("share", job["id"], "--revoke")
    assert "No job is shared" in npubolt("shares", "--project", "default")[1]
    assert "revoked" in npubolt("show", link)[1]
