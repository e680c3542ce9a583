"""Bad input gets a message that names the cause, and the service carries on."""

import pytest

from tests.service.steps import ADD, run


@pytest.fixture(scope="module")
def tight(start_service, tmp_path_factory):
    packages = tmp_path_factory.mktemp("packages")
    (packages / "house_rules.py").write_text("BLOCK = 512")
    limits = {"job_memory_bytes": 500_000_000, "job_disk_bytes": 50_000_000, "output_bytes": 100_000}
    with start_service(job_processes=8, job_packages=packages, **limits) as service:
        yield service.client


def assert_stopped_by(setting, job):
    assert (job.status, [finding.kind for finding in job.findings]) == ("failed", ["limit"])
    assert setting in job.findings[0].message


@pytest.mark.parametrize(
    ("script", "setting"),
    [
        ("while True: print('flood ' * 100)", "NPUBOLT_OUTPUT_BYTES"),
        ("import time; kept = b'x' * 600_000_000; time.sleep(60)", "NPUBOLT_JOB_MEMORY_BYTES"),
        ("import os, time\nfor _ in range(4): os.fork()\ntime.sleep(60)", "NPUBOLT_JOB_PROCESSES"),
        (
            "import time\nfor n in 'abc': open(n, 'wb').write(bytes(20_000_000))\ntime.sleep(60)",
            "NPUBOLT_JOB_DISK_BYTES",
        ),
    ],
)
def test_a_limit_is_named_and_cannot_be_ignored(tight, script, setting):
    job = run(tight, script, ignore=["limit"])
    assert_stopped_by(setting, job)
    assert len(job.stdout) <= 100_000
    assert run(tight, "def test_next(): pass").status == "passed"


def test_the_time_limit_is_named_and_frees_the_slot(start_service):
    """On a service of its own, since on a busy machine any job may reach this limit."""
    with start_service(job_seconds=1, slots=1) as service:
        for _ in range(2):
            assert_stopped_by("NPUBOLT_JOB_SECONDS", run(service.client, "while True: pass", ignore=["limit"]))


def test_limits_are_for_each_test_and_the_rest_still_run(start_service):
    suite = """
        import pytest, time
        @pytest.mark.parametrize("n", range(3))
        def test_slow(n): time.sleep(1.5)
        def test_hangs():
            while True: time.sleep(1)
        def test_greedy(): kept = b"x" * 600_000_000; time.sleep(60)
        def test_last(): pass
    """
    with start_service(job_seconds=4, job_memory_bytes=500_000_000) as service:
        job = run(service.client, suite)
    assert [test.outcome for test in job.tests] == ["passed"] * 3 + ["failed"] * 2 + ["passed"]
    hung, greedy = job.findings
    assert (hung.kind, hung.test.rpartition("::")[2], hung.line) == ("limit", "test_hangs", 6)
    assert "NPUBOLT_JOB_SECONDS" in job.tests[3].message and "NPUBOLT_JOB_MEMORY_BYTES" in greedy.message


def test_a_suite_has_a_limit_too(start_service):
    with start_service(suite_seconds=1) as service:
        job = run(service.client, "import time\ndef test_a(): time.sleep(1.1)\ndef test_b(): pass")
    assert_stopped_by("NPUBOLT_SUITE_SECONDS", job)


def test_an_operator_s_packages_import(tight):
    assert run(tight, "import house_rules\ndef test_it(): assert house_rules.BLOCK == 512").status == "passed"


@pytest.mark.parametrize(
    ("script", "kind", "words"),
    [
        ("def f(:\n", "exception", "SyntaxError"),
        ("import no_such_package", "exception", "no_such_package"),
        ("import socket; socket.socket()", "exception", "sandbox"),
        ("import ctypes; ctypes.string_at(0)", "exception", "SIGSEGV"),
        ("import os; os._exit(3)", "exception", "status 3"),
        ("raise ValueError('\\udcff')", "exception", "ValueError"),
        ("print('no kernel here')", "nothing-to-run", "kernel[grid](...)"),
    ],
)
def test_a_script_s_fault_is_named(client, script, kind, words):
    job = run(client, script)
    assert (job.status, [finding.kind for finding in job.findings]) == ("failed", [kind])
    assert words in job.findings[0].message


def test_rubbish_on_the_worker_s_channel_stops_the_job(client):
    script = """
        import os, time
        for descriptor in range(3, 64):
            if os.path.exists(link := f"/proc/self/fd/{descriptor}") and os.readlink(link).startswith("socket"):
                os.write(descriptor, b"a log line, for a file that is long closed")
        time.sleep(60)
    """
    [finding] = run(client, script).findings
    assert "malformed message" in finding.message


def test_output_that_is_not_text_is_kept(client):
    assert run(client, "import os; os.write(1, '好'.encode() + b'\\xff'); os.write(2, b'!')").stdout == "好\ufffd!"


def test_source_as_windows_saves_it(client):
    source = ("\ufeff# 向量加法\n" + ADD).replace("\n", "\r\n").encode()
    job = client.submit(files={"向量 加法.py": source}, wait=120)
    assert job.status == "passed", job.findings
