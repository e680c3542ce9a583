"""The cache, cancelling, and jobs that outlast the processes that held them."""

import psutil

SLEEPS = "import os, time; print(os.getpid()); time.sleep(60)"
NAPS = "import os, time\nprint(os.getpid())\ntime.sleep(1.5)\n"


def is_dead(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_resubmission_is_cached_with_the_same_passes(client, run, add_py):
    def submit(script=add_py, **settings):
        job = run(client, script, **{"project": "cache"} | settings)
        assert job.status == "passed", job.findings
        return job

    bypassing, first, second = submit(no_cache=True), submit(), submit()
    assert [job.compilations[0].cached for job in (bypassing, first, second)] == [False, False, True]
    passes = client.passes(second.id, 0)
    assert passes == client.passes(first.id, 0)
    assert client.dump(second.id, 0, passes[-1].index) == client.dump(first.id, 0, passes[-1].index)
    for different in (
        submit(no_cache=True),
        submit(project="another"),
        submit(options={"enable-auto-multi-buffer": False}),
        submit(add_py.replace("1024", "512")),
    ):
        assert not different.compilations[0].cached


def test_cancelling_kills_the_job_and_keeps_its_output(client, run, first_line, eventually):
    job = run(client, SLEEPS, wait=0)
    pid = int(first_line(client, job))
    client.cancel(job.id)
    eventually(lambda: is_dead(pid))
    job = client.job(job.id)
    assert (job.status, job.stdout) == ("cancelled", f"{pid}\n")


def test_jobs_survive_restarts(start_service, run, first_line, eventually, add_py):
    with start_service() as service:
        finished = run(service.client, add_py)
        interrupted = run(service.client, NAPS + add_py, wait=0)
        pid = int(first_line(service.client, interrupted))
    eventually(lambda: is_dead(pid))

    with start_service(data_dir=service.data_dir, scratch_dir=service.scratch_dir, lease_seconds=2) as service:
        client = service.client
        assert client.job(finished.id).stdout == finished.stdout == "sum of 100003 pairs is right\n"
        interrupted = client.wait(interrupted.id)
        assert (interrupted.status, len(interrupted.stdout.splitlines())) == ("passed", 2)
        assert interrupted.compilations[0].kernel == "add"

        orphaned = run(client, NAPS + add_py, wait=0)
        pid = int(first_line(client, orphaned))
        [worker] = psutil.Process(service.process.pid).children()
        worker.kill()
        eventually(lambda: is_dead(pid))
        orphaned = client.wait(orphaned.id)
        assert (orphaned.status, len(orphaned.launches)) == ("passed", 1)
        assert len(list(service.scratch_dir.iterdir())) == 1
