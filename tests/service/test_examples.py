"""Every example passes as it is. Those in examples/faults/ are meant not to."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
PATHS = sorted(
    path.relative_to(EXAMPLES).as_posix()
    for path in EXAMPLES.rglob("*")
    if path.suffix in (".py", ".mlir") and not path.is_relative_to(EXAMPLES / "faults")
)


def test_examples_are_found():
    assert "vector_add.py" in PATHS


@pytest.mark.parametrize("name", PATHS)
def test_example(client, name):
    job = client.submit(EXAMPLES / name, wait=120)
    assert job.status == "passed", (job.findings, job.stdout)
    assert [finding for finding in job.findings if finding.severity != "advice"] == []
    assert job.launches and all(compilation.memory for compilation in job.compilations)
