"""A sanitizer error in a test whose assertions hold makes that test red in every report."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from npubolt.models.result import TestResult
from tests.support.service import environment

SUITE = """
import pytest, torch, torch_npu, triton, triton.language as tl

@triton.jit
def fill(out, STEP: tl.constexpr):
    tl.store(out + tl.program_id(0) * STEP + tl.arange(0, 64), tl.full([64], tl.program_id(0), tl.float32))

def launch(step):
    out = torch.zeros(128, device="npu")
    fill[(2,)](out, step)
    assert out[0] == 0

def test_before(): launch(64)
def test_guilty(): launch(32)
def test_after(): launch(64)
def test_wrong(): assert 1 == 2
"""


def red_cases(document):
    cases = ElementTree.fromstring(document).iter("testcase")
    return {case.get("name"): case.find("failure").get("message") for case in cases if case.find("failure") is not None}


@pytest.fixture
def run(service, tmp_path):
    def run(*words):
        (tmp_path / "test_fill.py").write_text(SUITE)
        command = [sys.executable, "-m", "npubolt", "run", "test_fill.py", "--junit", "j.xml", "--summary", "s.md"]
        variables = environment({"url": service.url, "token": service.token})
        done = subprocess.run([*command, *words], cwd=tmp_path, env=variables, capture_output=True, text=True)
        return done, service.client.job(done.stdout.split("/jobs/")[-1].split()[0])

    return run


def test_the_guilty_test_is_red_everywhere(run, client, tmp_path):
    done, job = run("-k", "not wrong")
    assert (done.returncode, job.status) == (1, "failed")
    assert [test.outcome for test in job.tests] == ["passed", "failed", "passed"]
    streamed = [event.data for event in client.events(job.id) if isinstance(event.data, TestResult)]
    assert streamed == job.tests
    [race] = [finding for finding in job.findings if finding.severity == "error"]
    assert (race.kind, race.test, race.launch, race.compilation) == ("race", "test_fill.py::test_guilty", 1, 1)
    assert "failed  test_fill.py::test_guilty" in done.stdout
    for document in ((tmp_path / "j.xml").read_bytes(), client.download(job.id, "junit.xml")):
        [(name, message)] = red_cases(document).items()
        assert name == "test_guilty" and message.startswith("test_fill.py:6: race: ")
    [item] = [line for line in (tmp_path / "s.md").read_text().splitlines() if line.startswith("- ")]
    assert "guilty" in item and "race" in item


def test_ignore_excuses_it_everywhere_and_no_more(run, client, tmp_path):
    done, job = run("--ignore", "race,exception")
    assert done.returncode == 1
    assert [test.outcome for test in job.tests] == ["passed", "passed", "passed", "failed"]
    assert {each.kind: each.ignored for each in job.findings if each.severity == "error"} == {
        "race": True,
        "exception": False,
    }
    for document in ((tmp_path / "j.xml").read_bytes(), client.download(job.id, "junit.xml")):
        assert list(red_cases(document)) == ["test_wrong"]
    assert (tmp_path / "s.md").read_text().count("\n- ") == 1
