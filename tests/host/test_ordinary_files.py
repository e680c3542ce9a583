"""Files as people really save or type them give the clean file's result, or a message that names the remedy."""

import io

import numpy as np
import pytest

KERNEL = """\
import triton
import triton.language as tl


@triton.jit
def scale(x, out, n, factor, BLOCK: tl.constexpr):
    # {comment}
    lanes = tl.arange(0, BLOCK)
    tl.store(out + lanes, tl.load(x + lanes, mask=lanes < n) * tl.sqrt(factor), mask=lanes < n)
"""
CALL = 'import torch, torch_npu\nx = torch.ones(96, device="npu")\nscale[(1,)](x, x.clone(), 96, 4.0, 128)\n'
X = np.linspace(0, 1, 96)
ARGS = {"x": {"file": "x.npy"}, "out": {"expect": "y.npy"}, "n": 96, "factor": 4.0, "BLOCK": 128}


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.fixture
def launch(client):
    def launch(files=(), **changed):
        tensors = {"x.npy": saved(X.astype("f4")), "y.npy": saved(2 * X.astype("f4"))}
        files = {"k.py": KERNEL.format(comment=""), **tensors, **dict(files)}
        return client.submit(files=files, launch={"args": ARGS | changed}, wait=60)

    return launch


GBK = KERNEL.format(comment="按块缩放").encode("gbk")


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({"k.py": GBK + CALL.encode()}, {}),
        ({"k.py": GBK + b"def test_it(): pass"}, {}),
        ({"k.py": GBK, "main.py": f"from k import *\n{CALL}"}, {"entry": "main.py"}),
        ({"k.py": GBK, "test_k.py": "def test_it(): import k"}, {"entry": "test_k.py"}),
        ({"k.py": GBK}, {"launch": {"args": {}}}),
    ],
    ids=["script", "suite", "module", "module of a test", "described"],
)
def test_an_undeclared_encoding_is_named_on_its_line(client, files, settings):
    job = client.submit(files=files, wait=60, **settings)
    [finding] = job.findings
    assert (job.status, finding.file, finding.line) == ("failed", "k.py", 7)
    assert "Save it as UTF-8" in finding.message and "# coding: gbk" in finding.message


def test_a_declared_encoding_runs(client, tmp_path):
    (tmp_path / "k.py").write_bytes(b"# coding: gbk\n" + GBK + CALL.encode())
    assert client.submit(tmp_path / "k.py", wait=60).status == "passed"


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        ({"y.npy": saved(2 * X)}, {}),
        ({"x.npy": saved(X)}, {"x": {"file": "x.npy", "dtype": "float32"}}),
        ({"x.npy": saved(X), "y.npy": saved(2 * X)}, {}),
        ({}, {"n": 96.0}),
        ({}, {"n": 96.0, "BLOCK": 128.0}),
    ],
)
def test_numpys_default_type_and_whole_floats_give_the_clean_result(launch, client, files, changed):
    clean, job = launch(), launch(files, **changed)
    assert job.status == "passed" and job.launches[0].outputs[0].matches, job.findings
    assert client.download(job.id, "outputs/out.npy") == client.download(clean.id, "outputs/out.npy")
    assert [each.cached for each in job.compilations] == [True]


@pytest.mark.parametrize(
    ("values", "dtype", "value"), [(np.full(96, 1e300), "float32", "1e+300"), (np.full(96, 2**40), "int32", str(2**40))]
)
def test_a_value_that_the_narrower_type_cannot_hold_is_refused(launch, values, dtype, value):
    [finding] = launch({"x.npy": saved(values)}, x={"file": "x.npy", "dtype": dtype}).findings
    assert finding.kind == "bad-launch" and f"cannot hold its value {value}" in finding.message


@pytest.mark.parametrize("size", [4, 40, 200])
def test_a_cut_off_file_is_called_that(launch, size):
    [finding] = launch({"x.npy": saved(X)[:size]}).findings
    assert finding.kind == "bad-launch" and f"x.npy for x: it is cut off after {size} bytes" in finding.message
