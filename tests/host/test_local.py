"""`pytest --npubolt` and `npubolt exec`, which need no server."""

import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.paths import EXAMPLES

SUITE = """
import multiprocessing, pytest, torch, torch_npu
import reference.ops
from kernels import add, fill

def overrun():
    fill[(1,)](torch.zeros(8).npu(), 1.0, 64)

def test_right():
    x = torch.zeros(64).npu()
    fill[(1,)](x, 2.0, 64)
    assert x[63] == reference.ops.TWO
    print("data", torch.randn(1, device="npu").item())

def test_overrun(): overrun()

@pytest.mark.xfail
def test_overrun_in_an_expected_failure():
    overrun()
    assert False

def test_overrun_in_a_child():
    child = multiprocessing.Process(target=overrun)
    child.start()
    child.join()

def test_overflow():
    x = torch.ones(100).npu()
    add[(1,)](x, x, x, 100, 65536)
"""


@pytest.fixture
def local(tmp_path):
    shutil.copy(Path(__file__).parent / "inside" / "kernels.py", tmp_path)
    (tmp_path / "test_a.py").write_text(SUITE)
    (tmp_path / "reference").mkdir()  # one of our own names, and without __init__.py
    (tmp_path / "reference" / "ops.py").write_text("TWO = 2")

    def local(program, *words, **options):
        command = [Path(sys.executable).with_name(program), *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)

    return local


def test_findings_fail_their_tests_and_a_second_run_is_cached(local, run, tmp_path):
    done = local("pytest", "--npubolt", "--junitxml=report.xml", "-s")
    cases = ElementTree.parse(tmp_path / "report.xml").iter("testcase")
    failures = {case.get("name"): case.findtext("failure") for case in cases}
    assert done.returncode == 1 and failures.pop("test_right") is None, done.stdout
    assert "MLIRCompilationError" in failures.pop("test_overflow") and "It compiles with BLOCK=" in done.stdout
    assert len(failures) == 3 and all("kernels.py:" in text and "out-of-bounds" in text for text in failures.values())

    again = local("pytest", "--npubolt", "-k", "not overflow and not expected", "--npubolt-ignore", "out-of-bounds")
    assert again.returncode == 0 and "Ascend910B4: 1 compiled (1 from the cache), 3 launched" in again.stdout
    job = run({"test_a.py": SUITE, "reference/ops.py": "TWO = 2"}, select="test_right")
    assert job.stdout.splitlines()[0] in done.stdout


def test_a_breakpoint_stops_in_the_test_on_the_chosen_chip(local, tmp_path):
    (tmp_path / "test_b.py").write_text("import torch\ndef test_b(): breakpoint()")
    answers = "p torch.npu.get_device_name()\nc\n"
    done = local("pytest", "--npubolt", "--npubolt-target", "Ascend910B2", "test_b.py", input=answers)
    assert done.returncode == 0 and "(Pdb) 'Ascend910B2'" in done.stdout
    assert "warning: unchecked: The tests passed without launching a kernel" in done.stdout


def test_an_error_on_import_fails_the_run_also_under_xdist(local, tmp_path):
    (tmp_path / "test_b.py").write_text("import test_a\ntest_a.overrun()\ndef test_b(): pass")
    done = local("pytest", "--npubolt", "-n", "1", "test_b.py")
    assert done.returncode == 1 and "1 passed" in done.stdout and "error: kernels.py:" in done.stdout


def test_a_wrong_target_is_named(local):
    done = local("pytest", "--npubolt", "--npubolt-target", "910B4")
    assert done.returncode == 4 and "Did you mean Ascend910B4" in done.stderr


def test_exec(local, tmp_path):
    (tmp_path / "main.py").write_text("import sys, test_a\nprint(sys.argv[1:])\ntest_a.overrun()")
    done = local("npubolt", "exec", "main.py", "--target", "x")
    assert done.returncode == 1 and done.stdout.startswith("['--target', 'x']\n")
    assert "error [out-of-bounds]" in done.stdout and "| " in done.stdout


def test_exec_for_a_chip_that_is_interpreted(local):
    done = local("npubolt", "exec", "--target", "Ascend950PR_9579", EXAMPLES / "vector_add.py")
    assert done.returncode == 0 and "reference interpreter" in done.stdout, done.stdout + done.stderr
