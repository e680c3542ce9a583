"""`npubolt passes` and `npubolt diff`, comparisons and the reproducer, on real compilations."""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.paths import EXAMPLES
from tests.support import DEFAULT

MODULE = EXAMPLES / "scale_and_shift.mlir"


@pytest.fixture(scope="module")
def job(client):
    return client.submit(MODULE, compile_only=True, wait=120)


def test_passes_are_listed_searched_and_printed(npubolt, client, job):
    passes = client.passes(job.id)
    assert len(npubolt("passes", job.url, "--all").splitlines()) == len(passes)
    assert len(npubolt("passes", job.id).splitlines()) == sum(entry.changed for entry in passes)
    found = npubolt("passes", job.id, "--find", "hivm.hir.vmul").splitlines()
    assert "convert-hfusion-to-hivm" in found[0] and found[0].endswith("appears") and found[-1].endswith("vanishes")
    assert npubolt("passes", job.id, "--pass", "0") == client.dump(job.id, 0, 0).ir + "\n"
    assert "convert-hfusion-to-hivm" in npubolt("diff", job.id, "--pass", "convert-hfusion-to-hvm", code=2)


def test_a_diff_has_the_lines_that_the_list_counts(npubolt, client, job):
    entry = next(entry for entry in client.passes(job.id) if entry.name == "convert-hfusion-to-hivm")
    signs = [line[0] for line in npubolt("diff", job.id, "--pass", entry.name).splitlines()[2:]]
    assert (signs.count("+"), signs.count("-")) == (entry.added, entry.removed) != (0, 0)


def test_two_jobs_part_where_an_option_takes_effect(npubolt, client, job):
    other = client.submit(MODULE, compile_only=True, options={"block-dim": 8}, wait=120)
    divergence = client.divergence(other.id, 0, against=job.id)
    assert divergence.first > 0 and not divergence.same_inputs
    assert npubolt("diff", job.id, other.id).startswith("The IR first differs at ")
    assert npubolt("diff", job.id, job.id) == "The IR is the same after every pass.\n"
    assert client.divergence(job.id, 0, against=job.id).same_inputs


def test_the_reproducer_repeats_the_compilation(http, job, tmp_path):
    answer = http.get(f"/jobs/{job.id}/reproducer")
    zipfile.ZipFile(io.BytesIO(answer.content)).extractall(tmp_path)
    folder = tmp_path / f"npubolt-{job.id}" / "compilations" / "0"
    path = f"{Path(sys.executable).parent}:{os.defpath}"
    subprocess.run(
        ["sh", "compile.sh"], cwd=folder, env={"PATH": path, "PYTHONPATH": DEFAULT.front_end.packages}, check=True
    )

    def operations(name):
        return [
            line.split("@")[1].split("(")[0] for line in (folder / name).read_text().split("\n") if "call @" in line
        ]

    assert operations("module.hivm.opt.mlir") == operations("kernel.hivm.mlir") != []


def test_pages_come_under_a_strict_policy_and_leave_the_api_its_errors(service):
    with httpx.Client(base_url=service.url, trust_env=False, timeout=60) as http:
        first, second = (http.get("/jobs/any/passes").headers["Content-Security-Policy"] for _ in range(2))
        assert first != second and first.startswith("default-src 'none'") and "unsafe" not in first
        assert http.get("/api/v1/nothing").json()["status"] == 404


def test_the_command_line_offers_a_run_lines_passes_and_prints_every_part(npubolt, tmp_path):
    part = 'func.func @f(%x: {0}) {{\n  "placeholder.use"(%x) : ({0}) -> ()\n  return\n}}\n'
    test = tmp_path / "test.mlir"
    test.write_text(f"// RUN: bishengir-opt -cse %s\n{part.format('f32')}// -----\n{part.format('i32')}")
    refusal = npubolt("run", str(test), code=1)
    assert "(cse)" in refusal and "--passes RUN" in refusal and "allow-unregistered" not in refusal
    printed = npubolt("run", str(test), "--passes", "RUN")
    assert "(f32) -> ()" in printed and "(i32) -> ()" in printed


def test_a_launch_file_that_nothing_would_read_is_refused(http):
    answer = http.post("/jobs", json={"files": {"k.mlir": MODULE.read_text(), "launch.json": "{}"}})
    assert answer.status_code == 422 and "Give it as `launch`" in answer.json()["detail"]
