import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from npubolt.models.result import SPEED_ADVICE
from tests.paths import CASES

X = np.random.default_rng(7).random(100, np.float32)
SCALE = """
    !t = tensor<64xf32>
    func.func @scale(%x: !t, %by: f32) -> !t {
      %empty = tensor.empty() : !t
      %y = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%x, %by : !t, f32) outs(%empty : !t) -> !t
      return %y : !t
    }
    """


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def add(**changes):
    arguments = {
        "x_ptr": {"file": "x.npy"},
        "y_ptr": {"shape": [100], "dtype": "float32", "fill": 2},
        "out_ptr": {"expect": "golden.npy"},
        "n": 100,
        "BLOCK": 64,
    }
    return {"kernel": "add", "grid": [2], "args": {k: v for k, v in (arguments | changes).items() if v is not ...}}


@pytest.fixture(scope="module")
def launch(run):
    def launch(description, golden=X + 2, source="from kernels import add, fill"):
        return run({"main.py": source, "x.npy": npy(X), "golden.npy": npy(golden)}, launch=description)

    return launch


@pytest.fixture(scope="module")
def load(client):
    return lambda job, name: np.load(io.BytesIO(client.download(job.id, name)))


def test_outputs_are_saved_and_compared(launch, load):
    job = launch(add())
    assert (job.status, job.findings) == ("passed", [])
    [output] = job.launches[0].outputs
    assert (output.name, output.shape, output.dtype, output.matches) == ("out_ptr", [100], "float32", True)
    assert np.array_equal(load(job, output.artifact), X + 2)


def test_a_wrong_golden_value_is_a_mismatch(launch, errors):
    job = launch(add(), golden=X + 2 + (np.arange(100) == 70).astype(np.float32))
    assert errors(job) == [("mismatch", "kernels.py", 8)]
    assert "1 of the 100" in job.findings[0].message
    assert "out_ptr[70]" in job.findings[0].message
    assert job.launches[0].outputs[0].matches is False


def test_the_files_own_launch_is_skipped_and_its_decorators_kept(launch):
    source = """
        import torch, triton, kernels
        x = torch.zeros(8).npu()
        compiled = kernels.fill[(1,)](x, 2.0, 64)
        name = compiled.name
        assert x[0] == 2
        SIZES = [64, 128]
        add = triton.autotune([triton.Config({"BLOCK": size}) for size in SIZES], key=[])(kernels.add)
        """
    job = launch(add(BLOCK=...) | {"kernel": None}, source=source)
    assert (job.status, [launch.kernel for launch in job.launches]) == ("passed", ["add"])
    assert "main.py:3: skipped" in job.stdout


@pytest.mark.parametrize(
    ("description", "words"),
    [
        (add() | {"kernel": "ad"}, "Did you mean add?"),
        (add() | {"kernel": "ADD "}, "called 'ADD '. Did you mean add?"),
        (add() | {"kernel": None}, "several kernels: add, fill"),
        (add() | {"grid": [0]}, "`grid`"),
        (add() | {"args": [1] * 6}, "lists 6"),
        (add(out_pt=1), "Did you mean out_ptr"),
        (add(n=...), "lacks n"),
        (add(x_ptr="x.npy"), "x_ptr is not a tl.constexpr"),
        (add(BLOCK={"file": "x.npy"}), "BLOCK is a compile-time constant"),
        (add(x_ptr={"file": "x.npy", "shape": [99]}), "x.npy has the shape [100]"),
    ],
)
def test_a_wrong_description_names_its_cause(launch, description, words):
    [finding] = launch(description).findings
    assert finding.kind == "bad-launch"
    assert words in finding.message


def test_static_mlir_runs_on_generated_inputs(run, load):
    job = run({"fused.mlir": (CASES / "fused.mlir").read_text()})
    kinds = [finding.kind for finding in job.findings if finding.kind not in SPEED_ADVICE]
    assert (job.status, kinds) == ("passed", ["unchecked"])
    assert [(output.name, output.matches) for output in job.launches[0].outputs] == [("result0", None)]
    x, y = load(job, "inputs/arg0.npy"), load(job, "inputs/arg1.npy")
    np.testing.assert_allclose(load(job, "outputs/result0.npy"), np.exp(x) * y, rtol=1e-5)


def test_mlir_with_a_scalar_needs_a_launch(run):
    job = run({"scale.mlir": SCALE})
    assert (job.status, job.launches) == ("passed", [])
    assert "arg0: float32[64], arg1: float32, result0: float32[64]" in job.findings[0].message
    files = {"scale.mlir": SCALE, "x.bin": X[:64].tobytes(), "golden.npy": npy(X[:64] * 3)}
    job = run(files, launch={"args": [{"file": "x.bin"}, 3, {"expect": "golden.npy"}]})
    assert (job.status, job.findings, job.launches[0].outputs[0].matches) == ("passed", [], True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([None], "lists 1"),
        ({"x": 1}, "is a list"),
        ([1, 1], "arg0 is a tensor"),
        ([None, {}], "arg1 is a scalar"),
        ([{"dtype": "int32"}, 1], "`dtype` is int32"),
        ([{"shape": [8, 8]}, 1], "got the shape [8, 8]"),
    ],
)
def test_a_wrong_list_for_mlir_names_its_cause(run, arguments, words):
    [finding] = run({"scale.mlir": SCALE}, launch={"args": arguments}).findings
    assert (finding.kind, finding.file, finding.line) == ("bad-launch", "scale.mlir", 2)
    assert words in finding.message


@pytest.mark.parametrize("settings", [{"compile_only": True}, {"passes": ["canonicalize"]}])
def test_mlir_can_just_compile(run, settings):
    job = run({"scale.mlir": SCALE}, **settings)
    assert (job.status, job.findings, len(job.compilations), job.launches) == ("passed", [], 1, [])


def test_a_description_needs_no_torch(tmp_path):
    program = Path(__file__).parent / "inside" / "without_torch.py"
    result = subprocess.run([sys.executable, program, tmp_path], capture_output=True, text=True)
    assert result.stdout.split() == ["1", "thread", "launch", "unchecked"], result.stderr
    assert np.load(tmp_path / "outputs/out_ptr.npy").tolist() == [2.5] * 64
