"""A data folder on a file system of 8 MB, which only the server's own mount namespace has."""

import hashlib
import os
import re
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from benchmarks.servers import NotInstalled, program
from npubolt import Client
from npubolt.errors import ApiError
from store.settings import Settings
from store.store import Store
from tests.app.harness import TOKEN

# The API alone, as the tests of app/ run it. It ends with its input.
SERVE = """
import sys, pathlib
from tests.app.harness import running_api
with running_api(pathlib.Path(sys.argv[1]), reserve_bytes=0) as api:
    print(api.url, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def server(installed, tmp_path):
    """A client, and the data folder as this process reaches it."""
    script = 'mount -t tmpfs -o size=8m tmpfs "$1" && exec "$0" -c "$2" "$1"'
    with installed():
        private = [program("unshare"), "--map-root-user", "--mount"]
        if subprocess.run([*private, "true"], capture_output=True).returncode:
            raise NotInstalled("This system allows no user namespaces")
    command = [*private, "sh", "-c", script, sys.executable, tmp_path, SERVE]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process,
        Client(process.stdout.readline().strip(), TOKEN, retry_seconds=0) as client,
    ):
        yield client, Path(f"/proc/{process.pid}/root{tmp_path}")


def test_a_full_disk_is_named_and_corrupts_nothing(server, tmp_path_factory):
    client, folder = server
    accepted = {}

    def submit(size):
        content = os.urandom(size)
        accepted[client.submit(files={"a.py": "pass", "x.bin": content}).id] = content

    submit(100_000)
    with pytest.raises(ApiError, match="disk is full"):
        submit(9_000_000)  # the file does not fit
    submit(100_000)
    with suppress(OSError), (folder / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))
    with pytest.raises(ApiError, match="disk is full") as refusal:
        submit(10)  # nor, now, does the database's log
    assert refusal.value.status == 507
    assert {job.id: client.download(job.id, "source/x.bin") for job in client.jobs()} == accepted

    (folder / "ballast").unlink()
    submit(100_000)
    assert {job.id: client.download(job.id, "source/x.bin") for job in client.jobs()} == accepted
    copy = tmp_path_factory.mktemp("copy")
    subprocess.run(["cp", "-r", *folder.glob("npubolt.db*"), folder / "artifacts", copy], check=True)
    with closing(Store(Settings(data_dir=copy))) as store, store.database.engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        for path in filter(Path.is_file, (copy / "artifacts").glob("*/*")):
            assert re.fullmatch("[0-9a-f]{64}.zst", path.name)
            assert hashlib.sha256(store.blobs.read(path.stem)).hexdigest() == path.stem
