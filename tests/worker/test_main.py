"""The worker as a process, on a kernel that seems to have no Landlock."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

from npubolt.request import JobSettings

WITHOUT_LANDLOCK = """
import errno, pyseccomp
from worker.__main__ import main
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
main()
"""


@contextmanager
def worker(store, **settings):
    """Yields a job that waits for it. The end of its input must stop it cleanly."""
    settings |= {"data_dir": store.settings.data_dir}
    environment = os.environ | {f"NPUBOLT_{name.upper()}": str(value) for name, value in settings.items()}
    job_id = store.jobs.submit(JobSettings(entry="test_it.py"), {"test_it.py": b"def test_it(): pass"})
    command = [sys.executable, "-c", WITHOUT_LANDLOCK, "--wake-on-stdin"]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE) as process:
        yield job_id
    assert process.returncode == 0


def wait_for(condition):
    deadline = time.monotonic() + 100
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def test_it_says_why_and_takes_no_jobs(store):
    with worker(store) as job_id:
        problem = wait_for(lambda: (announced := store.queue.announcement()) and announced.problem)
    assert "Landlock" in problem and "NPUBOLT_SANDBOX=external" in problem
    assert store.jobs.get(job_id).status == "queued"


def test_an_operator_can_vouch_for_it(store):
    with worker(store, sandbox="external") as job_id:
        wait_for(lambda: store.jobs.is_finished(job_id))
    assert store.jobs.get(job_id).status == "passed"
