"""Runs the suites under inside/ as jobs, and gives each of their tests a verdict here."""

import re
from functools import cache
from pathlib import Path

import pytest

INSIDE = Path(__file__).parent / "inside"
FILES = ["check_device.py", "check_torch.py", "check_triton.py"]
TESTS = [(file, name) for file in FILES for name in re.findall(r"^def (test_\w+)", (INSIDE / file).read_text(), re.M)]


@pytest.fixture(scope="module")
def job_of(run):
    return cache(lambda file: run({file: (INSIDE / file).read_text()}))


@pytest.mark.parametrize(("file", "name"), TESTS)
def test_passes_in_a_job(job_of, file, name):
    job = job_of(file)
    results = [test for test in job.tests if test.name.partition("[")[0] == f"{file}::{name}"]
    assert results, job.findings
    for result in results:
        assert result.outcome == "passed", result.message


def test_errors_that_tests_expect_do_not_fail_the_job(job_of, errors):
    job = job_of("check_triton.py")
    assert (job.status, errors(job)) == ("passed", [])
    assert [compilation.succeeded for compilation in job.compilations].count(False) == 1
    assert any(compilation.options.get("enable-ubuf-saving") for compilation in job.compilations)
    assert "unsupported" in {finding.kind for finding in job.findings if finding.severity == "advice"}
