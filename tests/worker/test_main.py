"""The worker as a process, on a kernel that seems to have no Landlock."""

import subprocess
import sys
from contextlib import contextmanager

from npubolt.models.request import JobSettings
from store.work.workers import refusal
from tests.support import databases
from tests.support.servers import until
from tests.support.service import environment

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
    if url := databases.url_for(store.settings.data_dir):
        settings["database_url"] = url
    job_id = store.jobs.submit(JobSettings(entry="test_it.py"), {"test_it.py": b"def test_it(): pass"})
    command = [sys.executable, "-c", WITHOUT_LANDLOCK, "--wake-on-stdin"]
    with subprocess.Popen(command, env=environment(settings), stdin=subprocess.PIPE) as process:
        yield job_id
    assert process.returncode == 0


def test_it_says_why_and_takes_no_jobs(store):
    with worker(store) as job_id:
        problem = until(lambda: refusal(store.workers.known()))
    assert "Landlock" in problem and "NPUBOLT_SANDBOX=external" in problem
    assert store.jobs.get(job_id).status == "queued"


def test_an_operator_can_vouch_for_it(store):
    with worker(store, sandbox="external") as job_id:
        until(lambda: store.jobs.is_finished(job_id), 300)
    assert store.jobs.get(job_id).status == "passed"
