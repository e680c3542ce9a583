"""Each case, and each example of a fault, is submitted as it is. Its comments say what the answer must be."""

import io
import re
from pathlib import Path

import numpy as np
import pytest

CASES = Path(__file__).parents[1] / "cases"
FAULTS = Path(__file__).parents[2] / "examples" / "faults"
PATHS = sorted(path for folder in (CASES, FAULTS) for path in folder.iterdir() if path.suffix in (".py", ".mlir"))
EXPECTATION = re.compile(r"(?:#|//) (finding|finding without a line|warning|advice|option): (\S+)$")


def comments(path):
    lines = enumerate(path.read_text().splitlines(), start=1)
    return [(match[1], match[2], number) for number, line in lines if (match := EXPECTATION.search(line))]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("path", PATHS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_case(client, path):
    name, said = path.name, comments(path)
    options = dict(value.split("=") for what, value, _ in said if what == "option")
    expected = [comment for comment in said if comment[0] != "option"]

    job = client.submit(path, options=options, wait=120)

    fails = any(what.startswith("finding") for what, _, _ in expected)
    assert job.status == ("failed" if fails else "passed"), (job.findings, job.stdout)
    for what, kind, line in expected:
        severity = "error" if what.startswith("finding") else what
        places = [(f.file, f.line) for f in job.findings if (f.kind, f.severity) == (kind, severity)]
        assert places if what == "finding without a line" else (name, line) in places, job.findings
    if not expected:
        assert [finding for finding in job.findings if finding.severity != "advice"] == []
        assert job.launches


@pytest.mark.parametrize("wrong", [False, True], ids=["right", "wrong"])
@pytest.mark.parametrize(
    ("name", "shapes", "function"),
    [("square.mlir", [(64,)], np.square), ("fused.mlir", [(96, 1000)] * 2, lambda x, y: np.exp(x) * y)],
)
def test_golden_values(client, name, shapes, function, wrong):
    random = np.random.default_rng(0)
    inputs = {f"in{n}.npy": random.standard_normal(shape, np.float32) for n, shape in enumerate(shapes)}
    golden = function(*inputs.values())
    stated = golden.copy()
    stated.flat[-1] += wrong
    result = {"shape": golden.shape, "dtype": "float32", "expect": "golden.npy"}

    job = client.submit(
        files={name: (CASES / name).read_text(), "golden.npy": npy(stated)} | {k: npy(v) for k, v in inputs.items()},
        launch={"args": [*({"file": file} for file in inputs), result]},
        wait=120,
    )

    assert job.status == ("failed" if wrong else "passed"), job.findings
    assert [finding.kind for finding in job.findings if finding.severity == "error"] == ["mismatch"] * wrong
    [output] = job.launches[0].outputs
    assert output.matches is not wrong
    np.testing.assert_allclose(np.load(io.BytesIO(client.download(job.id, output.artifact))), golden, rtol=1e-5)
