"""Each case and each example is submitted as it is. Its comments say what the answer must be."""

import io
import re

import numpy as np
import pytest

from tests.paths import CASES, EXAMPLES, FAULTS
from tests.support import TOOLCHAINS

PATHS = sorted(path for folder in (CASES, EXAMPLES, FAULTS) for path in folder.glob("*.*"))
COMMENT = re.compile(r"(?:#|//) (finding|finding without a line|warning|advice|option|prints): (\S+)$")
SEVERITIES = {"finding": "error", "finding without a line": "error", "warning": "warning", "advice": "advice"}
_GRAPH = "Its compiler turns a tensor-level graph into a copy from UB to UB by a template that its library lacks."
# The findings where a toolchain's are not those of the comments, with the reason.
DIFFERENCES = {
    ("triton-3.6", "dropped_mask.py"): (None, "It keeps the part of the mask that is a range."),
    ("triton-3.6", "high_product.py"): (None, "It takes tl.umulhi for an unsigned product."),
    ("triton-3.6", "grid_limit.py"): (None, "Each core loops over its programs, so a grid may be of any size."),
    ("triton-3.6", "uninitialized.py"): ("compile-error", "Its tl.load has no care_padding."),
    ("triton-3.6", "fused.mlir"): ("unsupported", _GRAPH),
    ("triton-3.6", "scale_and_shift.mlir"): ("unsupported", _GRAPH),
}


def comments(path):
    lines = enumerate(path.read_text().splitlines(), start=1)
    return [(match[1], match[2], number) for number, line in lines if (match := COMMENT.search(line))]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@pytest.mark.parametrize("path", PATHS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_case(client, path, toolchain):
    said = comments(path)
    options = dict(value.split("=") for what, value, _ in said if what == "option")
    expected = [(what, kind, line) for what, kind, line in said if what in SEVERITIES]
    if (toolchain, path.name) in DIFFERENCES:
        kind, _reason = DIFFERENCES[toolchain, path.name]
        expected = [("finding without a line", kind, None)] if kind else []

    job = client.submit(path, options=options, toolchain=toolchain, wait=120)

    faults = {(kind, SEVERITIES[what]) for what, kind, _ in expected if what != "advice"}
    assert {(f.kind, f.severity) for f in job.findings if f.severity != "advice"} == faults, (job.findings, job.stdout)
    for what, kind, line in expected:
        places = [(f.file, f.line) for f in job.findings if (f.kind, f.severity) == (kind, SEVERITIES[what])]
        assert what == "finding without a line" or (path.name, line) in places, job.findings
    assert all(text in job.stdout for what, text, _ in said if what == "prints"), job.stdout
    if any(severity == "error" for _, severity in faults):
        assert job.status == "failed"
    else:
        assert job.status == "passed" and job.launches
        assert all(compilation.memory for compilation in job.compilations)
        assert all(test.outcome == "passed" for test in job.tests)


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
