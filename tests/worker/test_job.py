"""`run_job` on a real store and real sandboxes, while its processes die around it."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from compiler.toolchains.capabilities import describe
from npubolt.models.request import JobSettings
from tests.paths import CASES
from tests.support import DEFAULT
from worker import compilations
from worker.job import run_job
from worker.runtime import Runtime
from worker.sandbox.channel import Outside
from worker.settings import WorkerSettings

SLEEPS = "import time; time.sleep(60)"
# Long enough to compile that a test can catch the compile sandbox alive.
SLOW_TO_COMPILE = """
import torch, triton, triton.language as tl

@triton.jit
def unrolled(x_ptr):
    for step in tl.static_range(600):
        i = step * 64 + tl.arange(0, 64)
        tl.store(x_ptr + i, tl.exp(tl.load(x_ptr + i)))

unrolled[(1,)](torch.zeros(600 * 64, device="npu"))
"""


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    folder = tmp_path_factory.mktemp("worker")
    with Runtime(
        WorkerSettings(data_dir=folder / "data", scratch_dir=folder / "scratch"), describe([DEFAULT]), [DEFAULT]
    ) as runtime:
        runtime.wait_until_warm(threading.Event())
        yield runtime


@pytest.fixture
def interrupt(runtime, store, claim):
    """Runs a script, calls `action` once the parent has a sandbox, and returns the job as the worker left it."""

    def interrupt(script, parent, action):
        attempt, stopping = claim(script), threading.Event()
        with ThreadPoolExecutor() as pool:
            running = pool.submit(run_job, attempt, runtime, stopping)
            while not (sandboxes := psutil.Process(parent.pid).children()):
                assert not running.done(), store.jobs.get(attempt.job_id)
                time.sleep(0.01)
            time.sleep(0.3)
            action(attempt.job_id, sandboxes[0], stopping)
            running.result(timeout=20)
        assert not psutil.wait_procs(sandboxes, timeout=10)[1]
        assert list(runtime.folder.iterdir()) == []
        return store.jobs.get(attempt.job_id)

    return interrupt


def test_the_warm_parents_have_one_thread_each(runtime):
    assert [
        psutil.Process(parent.pid).num_threads()
        for parent in (runtime.parents(DEFAULT).jobs, runtime.parents(DEFAULT).compilers)
    ] == [1, 1]


def test_a_job_does_not_notice_a_default_socket_timeout(runtime, store, claim):
    """Kombu sets one for the whole process while it drops a dead broker."""
    attempt = claim(SLOW_TO_COMPILE.replace("600", "1"))
    socket.setdefaulttimeout(0.001)
    try:
        run_job(attempt, runtime, threading.Event())
    finally:
        socket.setdefaulttimeout(None)
    job = store.jobs.get(attempt.job_id)
    assert (job.status, job.stdout, [each.cached for each in job.compilations]) == ("passed", "", [False])


def test_a_sandbox_that_dies_before_the_script_starts_is_the_service_s_fault(runtime, store, claim, monkeypatch):
    monkeypatch.setattr(Outside, "answer", lambda channel, _: channel._connection.shutdown(socket.SHUT_WR))
    attempt = claim(SLEEPS)
    run_job(attempt, runtime, threading.Event())
    job = store.jobs.get(attempt.job_id)
    assert (job.status, [finding.kind for finding in job.findings]) == ("error", ["service"])
    assert "before any of your code ran" in job.findings[0].message


def test_a_dead_compile_sandbox_is_a_failed_compilation_and_is_not_cached(runtime, interrupt):
    for _ in range(2):
        job = interrupt(SLOW_TO_COMPILE, runtime.parents(DEFAULT).compilers, lambda _id, sandbox, _: sandbox.kill())
        assert (job.status, [finding.kind for finding in job.findings]) == ("failed", ["compiler-crash"])
        assert [(c.kernel, c.succeeded, c.cached) for c in job.compilations] == [("unrolled", False, False)]


def test_a_compile_sandbox_that_overstays_is_a_limit(runtime, store, claim, monkeypatch):
    monkeypatch.setattr(compilations, "_GRACE_SECONDS", 0.2 - runtime.settings.compile_seconds)
    attempt = claim(SLOW_TO_COMPILE)
    run_job(attempt, runtime, threading.Event())
    [finding] = store.jobs.get(attempt.job_id).findings
    assert finding.kind == "limit" and "NPUBOLT_COMPILE_SECONDS" in finding.message


def test_cancelling_stops_a_compilation(runtime, store, interrupt):
    job = interrupt(SLOW_TO_COMPILE, runtime.parents(DEFAULT).compilers, lambda job_id, *_: store.jobs.cancel(job_id))
    assert (job.status, job.findings, job.compilations) == ("cancelled", [], [])


def test_stopping_gives_the_job_back(runtime, interrupt):
    job = interrupt(SLEEPS, runtime.parents(DEFAULT).jobs, lambda _id, _sandbox, stopping: stopping.set())
    assert (job.status, job.findings) == ("queued", [])


def test_a_dead_warm_parent_is_the_service_s_fault_and_is_replaced(runtime, store, interrupt):
    job = interrupt(SLEEPS, runtime.parents(DEFAULT).jobs, lambda _id, sandbox, _: sandbox.parent().kill())
    assert (job.status, [finding.kind for finding in job.findings]) == ("error", ["service"])
    source = (CASES / "square.mlir").read_bytes()
    job_id = store.jobs.submit(JobSettings(entry="square.mlir"), {"square.mlir": source})
    run_job(store.queue.claim(), runtime, threading.Event())
    assert store.jobs.get(job_id).status == "passed"
