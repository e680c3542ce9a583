"""Runs the suites under inside/ as jobs, and gives each of their tests a verdict here."""

import re
from functools import cache
from pathlib import Path

import pytest

from tests.support import TOOLCHAINS

INSIDE = Path(__file__).parent / "inside"
# The findings that a test brings about on purpose, by a word in its name.
PROVOKED = {"racing": "race", "failed_assert": "assert"}
TESTS = [
    (file.name, name)
    for file in sorted(INSIDE.glob("check_*.py"))
    for name in re.findall(r"^def (test_\w+)", file.read_text(), re.M)
]


@pytest.fixture(scope="module", params=TOOLCHAINS)
def job_of(client, request):
    files = {file.name: file.read_text() for file in INSIDE.glob("*.py")}
    return cache(lambda file: client.submit(files=files, entry=file, toolchain=request.param, wait=600))


@pytest.mark.parametrize(("file", "name"), TESTS)
def test_passes_in_a_job(job_of, file, name):
    job = job_of(file)
    results = {test.name: test for test in job.tests if test.name.partition("[")[0] == f"{file}::{name}"}
    assert results, job.findings
    provoked = {kind for word, kind in PROVOKED.items() if word in name}
    for result in results.values():
        assert result.outcome == ("failed" if provoked else "passed"), f"{result.name}: {result.message}"
    # An assertion that does not hold would be one more, of the kind `exception`.
    assert {found.kind for found in job.findings if found.test in results and found.severity == "error"} == provoked
