"""What a job offers works on triton-ascend 3.6, whose compiler makes the LLVM IR itself."""

import io
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from compiler.toolchains.installed import find
from tests.paths import CASES, EXAMPLES, FAULTS
from tests.service.steps import line_of, run
from tests.support import TOOLCHAINS
from worker import toolchain_command
from worker.settings import WorkerSettings

NEW = "triton-3.6"
SOFTMAX = EXAMPLES / "softmax.py"
HEADER = "import torch, torch_npu, triton, triton.language as tl\n"
SCALE = f"""{HEADER}
@triton.jit
def scale(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) * 3, mask=i < n)

x = torch.rand(64 * 1000 + 7, device="npu")
out = torch.empty_like(x)
kernel = scale[(1001,)](x, out, len(x), BLOCK=64)
assert torch.equal(out, x * 3)
print(kernel.last_launch["applied_factor"])
"""
PLACES = f"""{HEADER}
@triton.jit
def places(out, count):
    x, y, z = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    tl.store(out + (x * tl.num_programs(1) + y) * tl.num_programs(2) + z, x * 10000 + y * 100 + z)
    tl.atomic_add(count, 1)

out, count = torch.zeros(7, 5, 3, dtype=torch.int32, device="npu"), torch.zeros(1, dtype=torch.int32, device="npu")
places[(7, 5, 3)](out, count)
assert out.tolist() == [[[x * 10000 + y * 100 + z for z in range(3)] for y in range(5)] for x in range(7)]
assert count.item() == 105
"""


@pytest.fixture(scope="module")
def softmax(client):
    job = client.submit(SOFTMAX, toolchain=NEW, wait=120)
    assert job.status == "passed", job.findings
    return job


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_the_dumps_end_in_device_llvm_ir_with_source_lines(client, toolchain):
    job = client.submit(SOFTMAX, toolchain=toolchain, wait=120)
    (device,) = (each for each in client.passes(job.id) if each.name == "vector-llvm-ir")
    dump = client.dump(job.id, 0, device.index)
    assert "vexp_1d_float(" in dump.ir and "addrspace(6)" in dump.ir
    assert line_of(SOFTMAX, "tl.exp") in {source.line for source in dump.sources}


def test_a_launch_has_a_memory_plan_and_a_profile(client, softmax):
    assert softmax.compilations[0].toolchain == NEW
    assert 0 < softmax.compilations[0].memory["UB"] <= 192 * 1024
    assert softmax.launches[0].estimated_us > 0
    assert line_of(SOFTMAX, "tl.exp") in {each.line for each in client.profile(softmax.id, 0).lines}


def test_the_reproducer_compiles_with_that_toolchain(http, softmax, tmp_path):
    zipfile.ZipFile(io.BytesIO(http.get(f"/jobs/{softmax.id}/reproducer").content)).extractall(tmp_path)
    (script,) = tmp_path.glob("*/compilations/0/compile.sh")
    assert "triton-ascend==3.6.0.post4" in next(tmp_path.glob("*/README.txt")).read_text()
    packages = TOOLCHAINS[NEW].front_end.packages
    environment = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "PYTHONPATH": packages}
    for made in script.parent.glob("*.ll"):
        made.unlink()
    subprocess.run(["sh", script], cwd=script.parent, env=environment, check=True, capture_output=True)
    assert any("@_mlir_ciface_vexp" in each.read_text() for each in script.parent.rglob("*.ll"))


def test_the_debugger_stops_on_a_source_line(npubolt, softmax):
    line = line_of(SOFTMAX, "tl.exp")
    shown = npubolt("debug", softmax.id, "-ex", f"break {line}", "-ex", "continue")
    assert f"softmax.py:{line}" in shown


def test_accuracy_finds_the_line_that_loses_precision(npubolt):
    path = FAULTS / "long_sum.py"
    shown = npubolt("run", str(path), "--toolchain", NEW, "--accuracy", code=1)
    assert re.search(rf"long_sum\.py:{line_of(path, 'partial +=')}\b.*precision", shown)


def test_programs_are_batched_as_on_a_device_and_no_pass_is_blamed_for_it(client):
    job = run(client, SCALE, toolchain=NEW, accuracy=True, bisect=True)
    assert job.status == "passed", job.findings
    assert int(job.stdout) > 1
    (launch,) = job.launches
    assert (launch.accuracy, launch.bisected, launch.culprit) == ("within-rounding", True, None)
    bisection = client.bisection(job.id)
    assert client.passes(job.id, launch.compilation)[bisection.last_good].stage == "hivm", bisection


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_each_program_of_three_axes_runs_once(client, toolchain):
    job = run(client, PLACES, toolchain=toolchain, bisect=True)
    assert job.status == "passed" and job.launches[0].culprit is None, job.findings


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_a_fault_names_its_program_by_the_grid(client, toolchain):
    script = PLACES.replace("    tl.atomic_add(count, 1)", "    tl.device_assert(x * 100 + y * 10 + z != 641)")
    job = run(client, script, toolchain=toolchain)
    (finding,) = (each for each in job.findings if each.kind == "assert")
    assert "(6, 4, 1)" in finding.message


def test_a_kernel_may_ask_how_many_vector_cores_go_with_a_cube_core(client):
    script = f"""{HEADER}
from triton.language.extra.cann import extension
@triton.jit
def count(out):
    tl.store(out, extension.sub_vec_num())
out = torch.zeros(1, dtype=torch.int32, device="npu")
count[(1,)](out)
print(out.item())
"""
    job = run(client, script, toolchain=NEW)
    assert (job.status, job.stdout) == ("passed", "2\n"), job.findings


def test_one_command_says_what_an_upgrade_changes(npubolt):
    shown = npubolt("run", str(FAULTS / "dropped_mask.py"), "--toolchain", f"1.2.0,{NEW}")
    assert f"1.2.0 -> {NEW}" in shown
    assert re.search(r"every_third +yes +out-of-bounds -> none .*KiB.* us -> .* us", shown), shown


def test_a_baseline_is_of_the_same_toolchain_where_there_is_one(client, npubolt):
    path, label = EXAMPLES / "vector_add.py", "baseline=of-two"
    jobs = {each: client.submit(path, toolchain=each, labels={"baseline": "of-two"}, wait=120) for each in TOOLCHAINS}
    for name, job in jobs.items():
        assert f"Against {job.url}" in npubolt("run", str(path), "--toolchain", name, "--baseline", label)


def test_a_kernel_compiles_for_the_950(client):
    job = client.submit(CASES / "add.py", toolchain=NEW, target="Ascend950PR_9579", compile_only=True, wait=120)
    assert job.status == "passed" and job.compilations[0].succeeded, job.findings


def test_final_hivm_is_an_input(client, softmax):
    final = client.download(softmax.id, "compilations/0/kernel.hivm.mlir").decode()
    job = client.submit(files={"k.mlir": final}, toolchain=NEW, compile_only=True, wait=120)
    assert job.status == "passed", job.findings


def test_only_triton_is_taken_from_an_environment(tmp_path):
    for name in ("triton", "numpy"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("theirs = True")
    front_end = TOOLCHAINS[NEW].front_end.model_copy(update={"packages": tmp_path})
    code = "from compiler.toolchains.toolchain import FrontEnd"
    code += f"; FrontEnd.model_validate_json({front_end.model_dump_json()!r}).activate()"
    code += "; import numpy, triton; assert triton.theirs and not hasattr(numpy, 'theirs')"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_added_environment_serves_as_a_toolchain(tmp_path):
    packages = tmp_path / "environment/lib/python3.11/site-packages"
    packages.parent.mkdir(parents=True)
    packages.symlink_to(TOOLCHAINS[NEW].front_end.packages)
    settings = WorkerSettings(toolchains_dir=tmp_path / "added")
    toolchain_command.add(settings, str(tmp_path / "environment"), "mine")
    added = find(settings.toolchains)[-1]
    assert (added.name, added.front_end, added.simulates) == ("mine", TOOLCHAINS[NEW].front_end, True)
