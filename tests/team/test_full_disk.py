"""The whole service, with its data and its jobs' folders on two small disks that only its own mount namespace has."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from npubolt import Client
from npubolt.errors import ApiError
from store.settings import Settings
from store.store import Store
from tests.app.harness import TOKEN
from tests.service.steps import ADD
from tests.support.servers import NotInstalled, program, until
from tests.support.service import serving

DISK_BYTES = 24 << 20
HELD = "import os, time\nopen('held', 'w')\nwhile os.path.exists('held'): time.sleep(0.01)\n"


# With no worker to pause and no reserve, a submission gets as far as the database. It ends with its input.
API_ALONE = """
import sys, pathlib
from tests.app.harness import running_api
with running_api(pathlib.Path(sys.argv[1]), reserve_bytes=0) as api:
    print(api.url, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def with_disks(installed):
    """Gives a command that mounts a folder's `data` and `scratch`, and runs the one after it."""
    with installed():
        private = [program("unshare"), "--map-root-user", "--mount"]
        if subprocess.run([*private, "true"], capture_output=True).returncode:
            raise NotInstalled("This system allows no user namespaces")
    mounts = [f'mount -m -t tmpfs -o size={DISK_BYTES} tmpfs "$0/{name}"' for name in ("data", "scratch")]
    return lambda folder: [*private, "sh", "-c", " && ".join([*mounts, 'exec "$@"']), folder]


@pytest.fixture(scope="module")
def shared_server(with_disks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("disks")
    settings = {"admin_token": "for-the-test", "reserve_bytes": 1_000_000, "lease_seconds": 4, "slots": 1}
    settings |= {"poll_seconds": 0.1, "output_bytes": DISK_BYTES}
    with serving(folder, with_disks(folder), **settings, database_url=None) as service:
        seen = Path(f"/proc/{service.process.pid}/root{folder}")
        with Client(service.url, service.token, retry_seconds=0) as client, service.http() as http:
            yield SimpleNamespace(
                client=client,
                patient=service.client,
                http=http,
                data=seen / "data",
                scratch=seen / "scratch",
                log=folder / "server.log",
            )


@pytest.fixture
def server(shared_server, tmp_path):
    until_worker_is(shared_server, "ready")
    yield shared_server
    assert_nothing_is_corrupt(shared_server.client, shared_server.data, tmp_path)


def assert_nothing_is_corrupt(client, data, tmp_path):
    subprocess.run(["cp", "-r", *data.glob("npubolt.db*"), data / "artifacts", tmp_path], check=True)
    with closing(Store(Settings(data_dir=tmp_path))) as store, store.database.engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        for path in filter(Path.is_file, (tmp_path / "artifacts").glob("*/*")):
            assert re.fullmatch("[0-9a-f]{64}.zst", path.name)
            assert hashlib.sha256(store.blobs.read(path.stem)).hexdigest() == path.stem
        for job in client.jobs():
            for artifact in store.results.artifacts(job.id):
                assert len(store.blobs.read(artifact.sha256)) == artifact.size


@contextmanager
def full(disk):
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))
    yield
    (disk / "ballast").unlink()


def hold(server, script):
    """Starts a job. Its script waits until the returned file is removed."""
    job = server.patient.submit(files={"main.py": HELD + script})
    return job, held(server)


def held(server):
    return until(lambda: next(server.scratch.glob("*/*/sandbox/job/held"), None), 300)


def until_worker_is(server, state):
    until(lambda: [worker["state"] for worker in server.http.get("/workers").json()] == [state], 300)


def assert_names_the_disk(job):
    assert job.status == "error"
    assert "disk filled up" in job.findings[-1].message


def test_a_submission_that_does_not_fit_is_refused(server):
    client, accepted = server.client, {}

    def submit(size, sender=server.patient):
        content = os.urandom(size)
        job = sender.submit(files={"test_it.py": "def test_it(): pass", "x.bin": content})
        assert server.patient.wait(job.id, 300).status == "passed"
        accepted[job.id] = content

    submit(100_000)
    with pytest.raises(ApiError, match="disk is full"):
        submit(DISK_BYTES, client)
    with full(server.data), pytest.raises(ApiError, match="disk is full") as refusal:
        submit(10, client)
    assert refusal.value.status == 507
    submit(100_000)
    assert {job.id: client.download(job.id, "source/x.bin") for job in client.jobs(name="test_it")} == accepted


def test_jobs_can_be_deleted_on_a_full_disk(server):
    files = ({"a.py": "pass", "x.bin": os.urandom(200_000)} for _ in range(3))
    job_ids = [server.patient.submit(files=each, wait=120).id for each in files]
    for job_id in job_ids:
        until((server.data / "spare").exists)
        with full(server.data):
            server.client.delete(job_id)
            assert shutil.disk_usage(server.data).free >= 150_000
    assert not set(job_ids) & {job.id for job in server.client.jobs()}


def test_a_full_scratch_disk_stops_its_job_and_keeps_the_queue(server):
    client = server.client
    running, _ = hold(server, ADD)
    queued = client.submit(files={"main.py": ADD})
    with full(server.scratch):
        assert_names_the_disk(client.wait(running.id, 60))
        until_worker_is(server, "paused")
        with pytest.raises(ApiError, match="disk is full"):
            client.submit(files={"main.py": ADD})
        assert client.job(queued.id).status == "queued"
    assert client.wait(queued.id, 120).status == "passed"


def test_a_compilation_without_room_is_neither_the_kernel_s_fault_nor_cached(server):
    script = ADD.replace("add", "fresh")
    fills = "import contextlib, os\nwith contextlib.suppress(OSError):\n    open('fill', 'wb').write(bytes(1 << 25))\n"
    job = server.patient.submit(files={"main.py": fills + script}, wait=120)
    assert_names_the_disk(job)
    assert ([found.kind for found in job.findings], job.compilations) == (["service"], [])
    again = server.patient.submit(files={"main.py": "\n\n\n" + script}, wait=120)
    assert (again.status, [each.cached for each in again.compilations]) == ("passed", [False])


def test_results_that_do_not_fit_end_their_job(server):
    script = f"import os\nopen('../artifacts/big', 'wb').write(os.urandom({DISK_BYTES - 500_000}))"
    assert_names_the_disk(server.patient.submit(files={"main.py": script}, wait=120))


def test_a_job_whose_database_has_no_room_runs_again_once_it_has(server):
    job, gate = hold(server, f"if os.path.exists('loud'): print('.' * {DISK_BYTES // 2})\n{ADD}")
    with full(server.data):
        gate.rename(gate.with_name("loud"))  # more than SQLite's log has to spare
        until(lambda: f"Job {job.id}: cannot store its result" in server.log.read_text())
        until(lambda: server.http.get(f"/jobs/{job.id}?wait=1").status_code == 507)
        with pytest.raises(ApiError, match="disk is full"):
            server.client.wait(job.id, 60)
        with pytest.raises(ApiError, match="disk is full"):
            list(server.client.events(job.id))
    held(server).unlink()
    job = server.patient.wait(job.id, 120)
    assert (job.status, len(job.launches), job.findings) == ("passed", 1, [])


def test_a_submission_that_the_database_has_no_room_for_is_refused(with_disks, tmp_path, tmp_path_factory):
    command = [*with_disks(tmp_path), sys.executable, "-c", API_ALONE, tmp_path / "data"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process,
        Client(process.stdout.readline().strip(), TOKEN, retry_seconds=0) as client,
    ):
        data, accepted = Path(f"/proc/{process.pid}/root{tmp_path}/data"), {}

        def submit():
            content = os.urandom(10)
            accepted[client.submit(files={"a.py": "pass", "x.bin": content}).id] = content

        submit()
        with full(data):
            with pytest.raises(ApiError, match="disk is full") as refusal:
                submit()
            assert refusal.value.status == 507
            assert {job.id: client.download(job.id, "source/x.bin") for job in client.jobs()} == accepted
        submit()
        assert {job.id: client.download(job.id, "source/x.bin") for job in client.jobs()} == accepted
        assert_nothing_is_corrupt(client, data, tmp_path_factory.mktemp("copy"))
