"""`npubolt-server serve` as a process, with its real worker."""

import psutil

from npubolt import Client
from npubolt.models.events import StatusChange, Stdout

SLEEPER = {"sleeper.py": "import time\nprint('started')\ntime.sleep(600)"}


def test_a_killed_server_leaves_no_worker_and_loses_no_job(start_service, monkeypatch):
    for name in ("NPUBOLT_URL", "NPUBOLT_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    # The lease outlasts the test, so only the worker itself can have given the job back.
    with start_service(lease_seconds=3600) as first:
        monkeypatch.setenv("NPUBOLT_DATA_DIR", str(first.data_dir))
        with Client() as client:
            job = client.submit(files=SLEEPER)
            started = next(event for event in client.events(job.id) if isinstance(event.data, Stdout))
        [worker] = psutil.Process(first.process.pid).children()
        first.process.kill()
    worker.wait(30)

    with start_service(data_dir=first.data_dir) as second, Client() as client:
        assert next(client.events(job.id, after=started.id)).data == StatusChange(status="queued")
        assert second.token == first.token
    assert second.process.returncode == 0
    assert not (first.data_dir / "url").exists()
