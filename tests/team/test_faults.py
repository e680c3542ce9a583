"""A team's service as real processes, on PostgreSQL, Redis and S3, each of which is killed under it."""

import hashlib
import json
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from npubolt import Client
from npubolt.models.events import StatusChange
from npubolt.models.result import UNFINISHED
from tests.paths import CASES
from tests.support.cluster import Cluster
from tests.support.servers import Postgres, Redis, free_port, until

JOBS = 200
SQUARE = (CASES / "square.mlir").read_text()


@pytest.fixture(scope="module")
def team(installed, s3, tmp_path_factory):
    with installed(), ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        for name, value in s3.environment.items():
            patch.setenv(name, value)
        postgres, redis = stack.enter_context(Postgres(durable=False)), stack.enter_context(Redis())
        places = {"database_url": postgres.new_database(), "broker_url": redis.url, "artifact_url": f"{s3.url}/team"}
        cluster = stack.enter_context(Cluster(tmp_path_factory.mktemp("team"), **places, lease_seconds=5, slots=2))
        workers = [cluster.start("worker") for _ in range(2)]  # ahead of the schema, as may happen on other hosts
        api = cluster.start_api()
        client, store = stack.enter_context(cluster.client()), stack.enter_context(cluster.store())
        cluster.until_ready(*workers)
        yield SimpleNamespace(
            cluster=cluster, postgres=postgres, redis=redis, api=api, workers=workers, client=client, store=store
        )


def running_on(team, job_id):
    """The live worker that has the job, if any."""
    with team.store.database.engine.connect() as connection:
        query = "SELECT worker FROM jobs WHERE id = %s AND status = 'running'"
        name = connection.exec_driver_sql(query, (job_id,)).scalar() or ""
    return next((worker for worker in team.workers if name.endswith(f":{worker.pid}")), None)


def test_every_accepted_job_ends_once_and_whole_while_everything_restarts(team):
    cluster, client, store = team.cluster, team.client, team.store

    def submit(number):
        files = {"square.mlir": SQUARE, "number.txt": str(number)}
        return client.submit(files=files, entry="square.mlir", compile_only=number % 10 != 0).id

    def ended(count):
        until(lambda: store.jobs.census()[0].get("passed", 0) >= count, 200)

    def restart_api():
        team.api.kill()
        team.api = cluster.start_api()

    def restart(server, part):
        server.stop()
        ready = cluster.get("/ready")
        assert ready.status_code == (200 if part == "broker" else 503)
        assert part in ready.json()["degraded" if part == "broker" else "detail"]
        server.start()

    def kill_its_worker():
        """As the kernel does to a job that takes the machine's memory."""
        worker = until(lambda: running_on(team, killer))
        worker.kill()
        team.workers.remove(worker)

    first = client.submit(files={"square.mlir": SQUARE}, wait=120)
    assert first.status == "passed", first.findings
    killer = client.submit(files={"killer.py": "import time\ntime.sleep(600)"}).id
    with ThreadPoolExecutor(4) as pool:
        submissions = [pool.submit(submit, number) for number in range(JOBS)]
        submissions[10].result()
        restart_api()
        submissions[40].result()
        restart(team.redis, "broker")
        submissions[70].result()
        restart(team.postgres, "database")
        for progress in (20, 60):
            ended(progress)
            kill_its_worker()
            team.workers.append(cluster.start("worker"))
        ended(100)
        restart(team.postgres, "database")
        kill_its_worker()
        job_ids = [submission.result() for submission in submissions]
        jobs = [client.wait(job_id, 200) for job_id in job_ids]

        assert [(job.status, job.findings, job.stdout) for job in jobs if job.status != "passed"] == []
        assert sorted(job.id for job in client.jobs(limit=500)) == sorted([first.id, killer, *job_ids])
        artifacts = set()
        for number, job in enumerate(jobs):
            events = [event.data for event in store.jobs.events(job.id)[0]]
            statuses = [event.status for event in events if isinstance(event, StatusChange)]
            assert statuses == ["queued", "running", "passed"]
            assert (len(job.compilations), len(job.launches)) == (1, int(number % 10 == 0))
            listed = {artifact.name: artifact.sha256 for artifact in store.results.artifacts(job.id)}
            assert listed["source/number.txt"] == hashlib.sha256(str(number).encode()).hexdigest()
            assert {output.artifact for launch in job.launches for output in launch.outputs} <= set(listed)
            assert "compilations/0/compile.sh" in listed
            artifacts |= set(listed.values())
        assert [hashlib.sha256(content).hexdigest() for content in pool.map(store.blobs.read, artifacts)] == [
            *artifacts
        ]

    lines = [json.loads(line) for line in cluster.log("worker").splitlines()]
    endings = Counter(line["job_id"] for line in lines if line["message"].endswith(": passed"))
    assert len(endings) > JOBS - 10 and set(endings.values()) == {1}  # a worker may die between storing and logging
    killed = client.wait(killer, 60)
    assert killed.status == "error"
    assert "each of 3 attempts" in killed.findings[0].message
    assert cluster.get("/ready").json()["checks"] == ["database", "artifacts", "disk", "broker"]


def test_sigterm_lets_a_job_end_and_leaves_new_ones_to_others(team):
    cluster, client = team.cluster, team.client
    team.cluster.until_ready(*team.workers)
    job = client.submit(files={"test_slow.py": "import time\ndef test_slow(): time.sleep(2)"})
    until(lambda: running_on(team, job.id))
    for worker in team.workers:
        worker.send_signal(signal.SIGTERM)
    until(
        lambda: all(worker["state"] != "ready" or worker["running"] == 0 for worker in cluster.get("/workers").json())
    )
    later = client.submit(files={"square.mlir": SQUARE})
    assert {worker.wait(60) for worker in team.workers} == {0}
    team.workers.clear()
    assert [client.job(job.id).status, client.job(later.id).status] == ["passed", "queued"]
    client.cancel(later.id)


def test_the_broker_wakes_a_worker_for_any_api_process_also_after_a_restart(team):
    cluster, port = team.cluster, free_port()
    team.workers.append(cluster.start("worker", poll_seconds=3600))
    second_api = cluster.start_api(port)
    cluster.until_ready(*team.workers)

    def runs(client):
        job = client.submit(files={"square.mlir": SQUARE}, compile_only=True, wait=1)
        return job.status != "queued" and team.client.wait(job.id, 60).status not in UNFINISHED

    with Client(f"http://127.0.0.1:{port}", cluster.token) as other:
        until(lambda: runs(other), 30)
        team.redis.stop()
        assert other.submit(files={"square.mlir": SQUARE}, compile_only=True).status == "queued"
        team.redis.start()
        until(lambda: runs(other), 60)
    second_api.terminate()
    assert second_api.wait(30) == 0
