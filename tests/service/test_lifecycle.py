"""The cache, cancelling, and jobs that outlast the processes that held them."""

import psutil

from tests.service.steps import ADD, first_line, run
from tests.support.servers import until


def is_dead(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_held(client, gate):
    """Starts a job that goes on to its kernel once the path `gate` exists. Gives it, and its process."""
    holding = f"import os, time\nprint(os.getpid())\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.02)\n"
    job = run(client, holding + ADD, wait=0)
    return job, int(first_line(client, job))


def test_a_resubmission_is_cached_with_the_same_passes(client):
    def submit(script=ADD, **settings):
        return run(client, script, wait=0, **{"project": "cache"} | settings)

    def cached(job):
        job = client.wait(job.id)
        assert job.status == "passed", job.findings
        return job.compilations[0].cached

    assert not cached(submit(no_cache=True))
    first = submit()
    assert not cached(first)
    second = submit()
    assert cached(second)
    passes = client.passes(second.id, 0)
    assert passes == client.passes(first.id, 0)
    assert client.dump(second.id, 0, passes[-1].index) == client.dump(first.id, 0, passes[-1].index)
    different = [
        submit(no_cache=True),
        submit(project="another"),
        submit(options={"enable-auto-multi-buffer": False}),
        submit(ADD.replace("1024", "512")),
    ]
    assert [cached(job) for job in different] == [False] * 4


def test_cancelling_kills_the_job_and_keeps_its_output(client, tmp_path):
    job, pid = start_held(client, tmp_path / "never")
    client.cancel(job.id)
    until(lambda: is_dead(pid))
    job = client.job(job.id)
    assert (job.status, job.stdout) == ("cancelled", f"{pid}\n")


def test_jobs_survive_restarts(start_service, tmp_path):
    with start_service() as service:
        finished = run(service.client, ADD)
        interrupted, pid = start_held(service.client, tmp_path / "stopped")
    until(lambda: is_dead(pid))
    (tmp_path / "stopped").touch()

    with start_service(data_dir=service.data_dir, scratch_dir=service.scratch_dir, lease_seconds=2) as service:
        client = service.client
        assert client.job(finished.id).stdout == finished.stdout == "sum of 100003 pairs is right\n"
        interrupted = client.wait(interrupted.id)
        assert (interrupted.status, len(interrupted.stdout.splitlines())) == ("passed", 2)
        assert interrupted.compilations[0].kernel == "add"

        orphaned, pid = start_held(client, tmp_path / "killed")
        [worker] = psutil.Process(service.process.pid).children()
        worker.kill()
        until(lambda: is_dead(pid))
        (tmp_path / "killed").touch()
        orphaned = client.wait(orphaned.id)
        assert (orphaned.status, len(orphaned.launches)) == ("passed", 1)
        assert len(list(service.scratch_dir.iterdir())) == 1
