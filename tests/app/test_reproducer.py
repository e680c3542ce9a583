import io
import zipfile

import pytest

from app import reproducer
from npubolt.models.result import Compilation


def archive_of(api, job_id):
    return zipfile.ZipFile(io.BytesIO(api.http.get(f"/jobs/{job_id}/reproducer").content))


def readme(api, *compilations):
    """Each is a toolchain, and whether the vendor's tools ran."""
    job_id = api.submit().json()["id"]
    attempt = api.claim()
    for toolchain, ran in compilations:
        artifacts = {"compile.sh" if ran else "log.txt": b"text"}
        attempt.add_compilation(Compilation(kernel="add", toolchain=toolchain), [], {}, artifacts)
    return archive_of(api, job_id).read(f"npubolt-{job_id}/README.txt").decode()


@pytest.mark.parametrize(
    ("toolchain", "setup"),
    [("1.1.0", "install ascendnpu-ir==1.1.0 triton-ascend==3.2.0\n"), ("cann-9.0.0", "and the toolchain cann-9.0.0")],
)
def test_it_names_the_jobs_own_toolchain(api, toolchain, setup):
    assert setup in readme(api, (toolchain, True))


def test_it_promises_only_scripts_that_it_has(api):
    assert "compile.sh" not in readme(api) + readme(api, ("1.2.0", False))
    text = readme(api, ("1.2.0", False), ("1.2.0", True))
    assert "cd compilations/1\n    sh compile.sh" in text
    assert "no script: compilations/0." in text


def test_only_so_many_bytes_are_compressed(api, monkeypatch):
    monkeypatch.setattr(reproducer, "_DEFLATED_BYTES", 25_000)
    job_id = api.submit().json()["id"]
    files = {"a.npy": bytes(30_000), "b.npy": bytes(20_000), "c.txt": bytes(10_000)}
    api.claim().add_artifacts(files)
    archive = archive_of(api, job_id)
    members = {name: archive.getinfo(f"npubolt-{job_id}/{name}") for name in files}
    assert [name for name, member in members.items() if member.compress_size < member.file_size] == ["c.txt"]
    assert {name: archive.read(member) for name, member in members.items()} == files
