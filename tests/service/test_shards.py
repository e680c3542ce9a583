"""Suites that are split, on the real service."""

import re
from xml.etree import ElementTree

import psutil
import pytest

from npubolt.errors import ApiError
from npubolt.models.events import StatusChange
from tests.support.servers import until

KERNELS = """
import os, time, pytest, torch, torch_npu, triton, triton.language as tl
@triton.jit
def fill(out, BLOCK: tl.constexpr):
    tl.store(out + tl.arange(0, BLOCK), 1.0)
def launch(block, size=None):
    fill[(1,)](torch.zeros(size or block).npu(), block)
"""
MIXED = {
    "test_broken.py": "import missing",
    "test_dies.py": "import os; os._exit(3)",
    "test_a.py": KERNELS
    + """
@pytest.mark.parametrize("block", [8, 16, 32, 64])
def test_fill(block):
    open("blocks.txt", "a").write(f"{block} ")
    launch(block)
def test_overrun(): launch(16, size=8)
def test_crash(): os._exit(0)
def test_tuned():
    configs = [triton.Config({"BLOCK": block}) for block in (8, 16)]
    triton.autotune(configs, key=[])(fill)[(1,)](torch.zeros(16).npu())
def test_last(): pass
""",
}
FOUR = "import pytest\n@pytest.mark.parametrize('n', range(4))\ndef test_a(n): "


def run(client, files, **settings):
    return client.submit(files=files, entry=".", wait=120, **settings)


def errors(job):
    return sorted((each.test, each.kind, each.line) for each in job.findings if each.severity == "error")


def outcomes(job):
    return sorted((test.name, test.outcome) for test in job.tests)


@pytest.fixture(scope="module")
def job(client):
    return run(client, MIXED, shards=3)


def test_the_results_are_those_of_a_job_without_shards(client, job):
    plain = run(client, MIXED)
    assert (job.status, job.shards.count, plain.shards) == ("failed", 3, None)
    assert outcomes(job) == outcomes(plain) and len(job.tests) == 10
    assert errors(job) == errors(plain)
    assert job.stdout.endswith("4 failed, 6 passed\n")
    report = ElementTree.fromstring(client.download(job.id, "junit.xml"))
    assert (report.get("tests"), report.get("failures")) == ("10", "4")


def test_what_is_numbered_belongs_together(client, job):
    [overrun] = [finding for finding in job.findings if finding.kind == "out-of-bounds"]
    assert job.launches[overrun.launch].test == overrun.test == "test_a.py::test_overrun"
    for block in (8, 16, 32, 64):
        [launch] = [each for each in job.launches if each.test.endswith(f"[{block}]")]
        ttir = client.download(job.id, f"compilations/{launch.compilation}/kernel.ttir.mlir").decode()
        assert f"tensor<{block}xf32>" in ttir
        assert client.profile(job.id, launch.profile).estimated_us == launch.estimated_us
    [tuning] = client.tunings(job.id)
    tried = [(launch.compilation, launch.profile) for launch in job.launches if launch.tuning]
    assert [(trial.compilation, trial.profile) for trial in tuning.trials] == tried
    logs = [client.download(job.id, each.name) for each in client.artifacts(job.id) if each.name.endswith("blocks.txt")]
    assert sorted(map(int, b"".join(logs).split())) == [8, 16, 32, 64]


def test_a_launch_is_examined_by_running_its_test(client, job):
    number = next(number for number, launch in enumerate(job.launches) if launch.test.endswith("[32]"))
    with pytest.raises(ApiError, match=r"npubolt run 'test_a.py::test_fill\[32\]'"):
        client.inquire(job.id, accuracy=True, only_launch=number)


def test_a_small_suite_is_not_split_and_can_be_examined(client):
    job = run(client, {"test_a.py": KERNELS + "def test_a(): launch(8)\ndef test_b(): pass"}, shards="auto")
    assert (job.status, job.shards) == ("passed", None)
    assert client.wait(client.inquire(job.id, accuracy=True).id).launches[0].accuracy == "within-rounding"


@pytest.mark.parametrize(
    ("source", "status", "kinds"),
    [
        (FOUR + "pass", "passed", ["unchecked"]),
        (FOUR + "pytest.skip()", "failed", ["nothing-to-run"]),
        (KERNELS + FOUR + "pytest.skip() if n else launch(8)", "passed", []),
    ],
    ids=["no launch", "all skipped", "one launch"],
)
def test_emptiness_is_that_of_the_whole_job(client, source, status, kinds):
    job = run(client, {"test_a.py": source}, shards=9, profile=False)
    assert (job.status, [finding.kind for finding in job.findings], job.shards.count) == (status, kinds, 4)


def test_shards_that_collect_other_tests_fail_the_job(client):
    job = run(client, {"test_a.py": FOUR.replace("range(4)", "[0, 1, __import__('time').time()]") + "pass"}, shards=2)
    assert job.status == "failed" and not job.tests
    assert all("A shard found other tests" in finding.message for finding in job.findings)


@pytest.mark.parametrize("shards", [None, 2])
@pytest.mark.parametrize(
    ("body", "conftest", "words"),
    [
        ("n == 1 and pytest.exit('enough', returncode=0)", "", "stopped before it had run"),
        ("pass", "def pytest_sessionfinish(session): session.exitstatus = 1", "although no test failed"),
        ("pass", "import pytest\ndef pytest_collection_finish(): pytest.exit('no', returncode=0)", "Exit: no"),
        ("pass", "def pytest_runtest_protocol(item): return item.name == 'test_a[1]' or None", "such as test_a.py::"),
    ],
    ids=["exit", "status", "exit while collecting", "swallowed"],
)
def test_a_run_that_pytest_fails_or_cuts_short_has_not_passed(client, shards, body, conftest, words):
    job = run(client, {"test_a.py": FOUR + body, "conftest.py": conftest}, shards=shards)
    assert job.status == "failed" and any(words in finding.message for finding in job.findings), job.findings


def test_stopping_at_the_first_failure_needs_no_other_finding(client):
    job = run(client, {"test_a.py": FOUR + "assert n != 1"}, args=["-x"])
    assert (len(job.tests), [finding.test for finding in job.findings]) == (2, ["test_a.py::test_a[1]"])


def test_a_test_that_was_only_set_up_has_not_passed(client):
    job = run(client, {"test_a.py": FOUR + "assert False"}, args=["--setup-only"])
    assert (job.status, {test.outcome for test in job.tests}) == ("failed", {"skipped"})


def test_the_command_splits_a_suite(npubolt, tmp_path):
    (tmp_path / "test_a.py").write_text(FOUR + "pass")
    assert "4 passed; 2 shards" in npubolt("run", "test_a.py", "--shards", "2")
    assert "neither a number" in npubolt("run", "test_a.py", "--shards", "0", code=2)


def test_a_split_job_is_compared_with_a_whole_one(npubolt, tmp_path):
    body = "fill[(400 if n == 2 and os.environ['SLOW'] == '1' else 1,)](torch.zeros(8).npu(), 8)"
    (tmp_path / "test_a.py").write_text(KERNELS + FOUR + body)
    common = ("run", "test_a.py", "--no-checks", "--name", "compared", "--env")
    npubolt(*common, "SLOW=0", "--label", "side=old")
    npubolt(*common, "SLOW=0", "--shards", "2", "--baseline", "side=old")
    printed = npubolt(*common, "SLOW=1", "--shards", "2", "--baseline", "side=old", "--json", code=1)
    assert re.findall(r"npubolt: fill.* in (\S+): ", printed) == ["test_a.py::test_a[2]"]


def test_only_a_suite_can_have_shards(client):
    job = client.submit(files={"a.py": "print('ran')"}, shards=2, wait=120)
    assert (job.status, job.stdout) == ("failed", "") and "this is a script" in job.findings[0].message
    with pytest.raises(ApiError, match="splits a pytest suite"):
        client.submit(files={"a.mlir": "module {}"}, shards=2)
    with pytest.raises(ApiError, match="order of launches"):
        run(client, {"test_a.py": FOUR + "pass"}, shards=2, accuracy=True)


def test_a_shard_whose_worker_is_killed_reruns_alone(start_service, new_database):
    source = KERNELS + FOUR + "print('ran', n); launch(8); time.sleep(2 * (n == 3))"
    with start_service(database_url=new_database(), slots=1, lease_seconds=3) as service:
        client = service.client
        job = client.submit(files={"test_a.py": source}, shards=2)
        until(lambda: (shards := client.job(job.id).shards) and (shards.ended, shards.done) == (1, 3), 200)
        [worker] = psutil.Process(service.process.pid).children()
        worker.kill()
        statuses = [data.status for _, data in client.events(job.id) if isinstance(data, StatusChange)]
        job = client.job(job.id)
    assert statuses == ["queued", "running", "passed"]
    assert (job.shards.reruns, job.shards.done, len(job.launches), len(job.compilations)) == (1, 4, 4, 1)
    assert outcomes(job) == [(f"test_a.py::test_a[{n}]", "passed") for n in range(4)]
    assert [job.stdout.count(f"ran {n}") for n in range(4)] == [1] * 4
