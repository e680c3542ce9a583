"""What a job can and cannot reach, on the test service's own files and listeners."""

import socket
import sys
from pathlib import Path

import psutil
import pytest

from tests.paths import ROOT
from tests.service.steps import ADD, first_line, run
from tests.support.servers import until


def test_a_job_cannot_read_the_service_s_data_or_another_job(service, client):
    other = client.submit(files={"other.py": "import time; print('started'); time.sleep(600)"})
    first_line(client, other)
    [others_file] = service.scratch_dir.glob("*/*/sandbox/job/other.py")
    secrets = [
        *service.data_dir.glob("npubolt.db"),  # unless it is on PostgreSQL
        service.data_dir / "token",
        next((service.data_dir / "artifacts").glob("*/*.zst")),
        others_file,
        ROOT / "pyproject.toml",
        Path(f"/proc/{service.process.pid}/environ"),
    ]
    job = run(
        client,
        f"""
        import os, pytest

        @pytest.mark.parametrize("index", range({len(secrets)}))
        def test_read(index):
            path = {[str(path) for path in secrets]}[index]
            with pytest.raises(PermissionError):
                open(path, "rb")
            with pytest.raises(PermissionError):
                os.listdir(os.path.dirname(path))

        def test_environment():
            assert not [name for name in os.environ if name.startswith("NPUBOLT")]
        """,
    )
    client.cancel(other.id)
    assert [test.outcome for test in job.tests] == ["passed"] * (len(secrets) + 1), job


def test_a_job_cannot_open_a_socket(client):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        job = run(client, f"import socket; socket.create_connection({listener.getsockname()})")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert (job.status, job.findings[0].kind) == ("failed", "exception")
    assert "PermissionError" in job.findings[0].message


def test_nothing_outlives_a_job(service, client):
    job = run(client, "import subprocess; print(subprocess.Popen(['sleep', '60']).pid)")
    assert not psutil.pid_exists(int(job.stdout))
    until(lambda: not list(service.scratch_dir.glob("*/*")))


@pytest.mark.parametrize("module", ["compiler", "app", "worker", "store", "simulator"])
def test_a_user_s_own_module_wins_over_ours(client, module):
    files = {"main.py": f"import {module}\nprint({module}.WHOSE)\n{ADD}", f"{module}.py": "WHOSE = 'mine'"}
    job = client.submit(files=files, entry="main.py", wait=120)
    assert (job.status, job.stdout.split()[0]) == ("passed", "mine")


def test_a_script_starts_among_its_own_files(client):
    files = {"main.py": "print(open('data/shape.txt').read())", "data/shape.txt": "4x4"}
    assert client.submit(files=files, entry="main.py", wait=120).stdout == "4x4\n"


def test_ordinary_python_works(client):
    job = run(
        client,
        """
        import multiprocessing, subprocess, sys, tempfile
        import torch

        def test_threads():
            torch.set_num_threads(2)
            assert (torch.ones(512, 512) @ torch.ones(512, 512)).sum() == 512**3

        def test_files(tmp_path):
            torch.save(torch.ones(3), tmp_path / "ones.pt")
            assert torch.load(tmp_path / "ones.pt").sum() == 3
            tempfile.TemporaryFile().close()

        def test_processes():
            assert subprocess.check_output([sys.executable, "-c", "print(1)"]) == b"1\\n"
            child = multiprocessing.Process(target=sys.exit, args=(3,))
            child.start()
            child.join()
            assert child.exitcode == 3
        """,
    )
    assert [test.outcome for test in job.tests] == ["passed"] * 3, job


def test_answers_hold_no_path_of_the_machine(service, client):
    job = run(client, "import json, os, torch\nprint(os.getcwd(), __file__, torch.__file__)\njson.loads('{')")
    assert (job.findings[0].file, job.findings[0].line) == ("main.py", 3)
    for path in (service.scratch_dir, ROOT, sys.prefix, sys.base_prefix):
        assert f"{path}/" not in job.model_dump_json() or path == "/usr"
