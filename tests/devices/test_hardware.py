"""The examples on a real device. NPUBOLT_NPU_DEVICES is the switch; without it, one runs on the stand-in."""

import os

import pytest

from tests.paths import ROOT
from worker.settings import WorkerSettings

HAS_DEVICE = bool(os.environ.get("NPUBOLT_NPU_DEVICES"))
EXAMPLES = sorted((ROOT / "examples").glob("*.*" if HAS_DEVICE else "vector_add.py"))


@pytest.fixture(scope="module")
def hardware(request, start_service):
    if not HAS_DEVICE:
        yield request.getfixturevalue("equipped")
        return
    names = ("cann_dir", "npu_devices", "npu_target", "sandbox", "job_packages")
    given = {name: os.environ[f"NPUBOLT_{name.upper()}"] for name in names if f"NPUBOLT_{name.upper()}" in os.environ}
    with start_service(**given) as service:
        yield service.client


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_example(hardware, path):
    job = hardware.submit(path, executor="npu", target=WorkerSettings().npu_target, accuracy=True, wait=600)
    assert job.status == "passed", (job.findings, job.stdout)
    assert job.launches
    for launch in job.launches:
        assert launch.measured_us and launch.accuracy not in (None, "wrong")
        print(f"{launch.kernel}: measured {launch.measured_us:.1f} us, estimated {launch.estimated_us:.1f} us")
