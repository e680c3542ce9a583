"""Jobs that the reference interpreter runs in the simulator's place."""

import io

import numpy as np
import pytest

from tests.paths import EXAMPLES, FAULTS
from tests.service.steps import line_of

A5 = "Ascend950PR_9599"


@pytest.mark.parametrize("name", ["vector_add.py", "gemm.py", "flash_attention.py"])
def test_examples_pass_for_a_950_and_say_how_they_ran(client, name):
    job = client.submit(EXAMPLES / name, target=A5, wait=120)
    assert (job.status, job.settings.executor) == ("passed", "reference"), (job.findings, job.stdout)
    assert [(each.interpreted, each.estimated_us, each.profile) for each in job.launches] == [(0, None, None)]
    (label,) = job.findings
    assert label.severity == "advice" and "not instruction-level" in label.message


def test_the_simulator_is_never_swapped_for_it(client):
    job = client.submit(EXAMPLES / "vector_add.py", target=A5, executor="simulator", wait=120)
    assert (job.status, job.launches, job.findings[0].kind) == ("failed", [], "unsupported")


def test_mlir_gets_the_same_inputs_and_results_as_on_the_simulator(client):
    executors = ("simulator", "reference")
    jobs = [client.submit(EXAMPLES / "scale_and_shift.mlir", executor=each, wait=120) for each in executors]
    ((simulated,), (interpreted,)) = (job.launches for job in jobs)
    assert (simulated.tensors, simulated.outputs) == (interpreted.tensors, interpreted.outputs)
    results = [np.load(io.BytesIO(client.download(job.id, simulated.outputs[0].artifact))) for job in jobs]
    np.testing.assert_allclose(*results, rtol=1e-6)


@pytest.mark.parametrize("level", ["ttir", "linalg"])
def test_a_triton_dump_takes_a_described_launch(client, level):
    script = client.submit(EXAMPLES / "vector_add.py", target=A5, wait=120)
    ir = client.download(script.id, f"compilations/0/kernel.{level}.mlir")
    args = [*({"shape": [16], "fill": fill} for fill in ("arange", 2, 0)), 16]
    job = client.submit(files={"add.mlir": ir}, executor="reference", launch={"args": args}, wait=120)
    assert job.status == "passed", job.findings
    assert np.load(io.BytesIO(client.download(job.id, "outputs/arg2.npy"))).tolist() == list(range(2, 18))


def test_a_fault_has_its_line(client):
    path = FAULTS / "out_of_bounds.py"
    job = client.submit(path, executor="reference", wait=120)
    (fault,) = [each for each in job.findings if each.severity == "error"]
    assert (job.status, fault.kind, fault.launch) == ("failed", "out-of-bounds", 0)
    assert fault.line == line_of(path, "tl.store")
