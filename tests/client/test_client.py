import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from npubolt import Client
from npubolt.errors import ApiError, BadInput, Unreachable
from npubolt.models.events import StatusChange, Stdout
from tests.app.harness import TOKEN, running_api
from tests.store.samples import add_compilation

FILES = {"add.py": "print(1)"}


@pytest.fixture
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("NPUBOLT_DATA_DIR", str(tmp_path))
    for name in ("NPUBOLT_URL", "NPUBOLT_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def test_a_job_from_submission_to_deletion(api, client):
    job = client.submit(files=FILES | {"a #1?%20.bin": b"\0"}, options={"block-dim": 2})
    assert client.wait(job.id, timeout=0.01).status == "queued"
    attempt = api.claim()
    add_compilation(attempt)
    attempt.finish("passed")
    assert client.wait(job.id).status == client.cancel(job.id).status == "passed"
    assert client.dump(job.id, 0, client.passes(job.id)[-1].index).ir == "add after"
    assert [client.download(job.id, file.name) for file in client.artifacts(job.id)] == [
        b"final add",
        b"\0",
        b"print(1)",
    ]
    events = list(client.events(job.id))
    assert [event.id for event in events] == [1, 2, 3, 4]
    assert list(client.events(job.id, after=4)) == []
    client.delete(job.id)
    with pytest.raises(ApiError, match="no job") as raised:
        client.job(job.id)
    assert raised.value.status == 404


def test_a_launch_file_names_tensors_beside_it(client, write):
    tensor = os.urandom(5_000_000)
    write({"k.mlir": "module {}", "case/launch.json": '\ufeff{"args": [{"expect": "y.bin"}]}', "case/y.bin": tensor})
    job = client.submit("k.mlir", launch=Path("case/launch.json"))
    assert client.download(job.id, f"source/{job.settings.launch.args[0].expect}") == tensor


def test_the_history_is_read_across_pages(client):
    job_ids = [client.submit(files=FILES, labels={"run": str(n % 2)}).id for n in range(5)]
    assert [job.id for job in client.jobs(label=["run=0"], limit=2)] == job_ids[::-2]


def test_mistakes_are_typed_exceptions(client, write):
    write({"launch.json": "{,}"})
    with pytest.raises(ApiError, match="Did you mean Ascend910B4") as raised:
        client.submit(files=FILES, target="910B4")
    assert [error.field for error in raised.value.problem.errors] == ["target"]
    with pytest.raises(BadInput, match="Did you mean compile_only"):
        client.submit(files=FILES, compileonly=True)
    with pytest.raises(BadInput, match=r"'launch.json' is not JSON.*line 1"):
        client.submit(files=FILES, launch="launch.json")
    with pytest.raises(BadInput, match="name: The text is not valid Unicode"):
        client.submit(files=FILES, name="\udcff")
    with pytest.raises(BadInput, match=r"Cannot read 'missing.json'"):
        client.submit(files=FILES, launch="missing.json")


@pytest.mark.parametrize("path", [".", "k\udcff.py"])
def test_a_file_name_that_is_not_unicode_is_refused(client, write, path):
    write({"k\udcff.py": "print(1)"})
    with pytest.raises(BadInput, match="not valid Unicode"):
        client.submit(path)


def test_following_and_waiting_outlast_a_restart(tmp_path):
    with ThreadPoolExecutor() as pool:
        with running_api(tmp_path) as api:
            client = Client(api.url, TOKEN)
            job = client.submit(files=FILES)
            events = client.events(job.id)
            assert next(events).data == StatusChange(status="queued")
            rest, waited = pool.submit(list, events), pool.submit(client.wait, job.id)
        with running_api(tmp_path, port=int(api.url.rpartition(":")[2])) as api, client:
            attempt = api.claim()
            attempt.append("done")
            attempt.finish("passed")
            assert [event.data for event in rest.result()] == [
                StatusChange(status="running"),
                Stdout(text="done"),
                StatusChange(status="passed"),
            ]
            assert waited.result().stdout == "done"


def test_the_local_token_goes_only_to_the_local_server(api, data_dir):
    (data_dir / "token").write_text(f"{TOKEN}\n")
    (data_dir / "url").write_text(f"{api.url}\n")
    with Client() as client:
        assert client.targets()
    with (
        running_api(data_dir / "other") as other,
        Client(other.url) as client,
        pytest.raises(ApiError, match="needs a token"),
    ):
        client.targets()


def test_no_server_is_explained(api, data_dir):
    with pytest.raises(Unreachable, match="npubolt-server serve"):
        Client()
    with pytest.raises(BadInput, match="not a server's URL"):
        Client(api.url.removeprefix("http://"))


@pytest.mark.parametrize(
    ("status", "words"), [(200, "answered 200 OK, and not as npubolt does"), (413, "raise the limit")]
)
def test_another_kind_of_site_is_explained(status, words):
    class SignInPage(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status, "OK")

    site = HTTPServer(("127.0.0.1", 0), SignInPage)
    with site, ThreadPoolExecutor() as pool, Client(f"http://127.0.0.1:{site.server_port}", TOKEN) as client:
        pool.submit(site.handle_request)
        with pytest.raises(ApiError, match=words):
            client.limits()


def test_the_models_and_the_parser_of_arguments_load_no_http_library():
    code = "import sys, npubolt.cli.main, npubolt.models.result; print({'httpx', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("name", ["K.MLIR", "K.PY"])
def test_files_as_windows_saves_them(api, client, write, name):
    launch = '{"kernel": "加"}'.encode("utf-16")
    write({name: "text", "launch.json": launch})
    job = client.submit(name, launch="launch.json")
    assert (job.settings.entry, job.settings.launch.kernel) == (name, "加")
    form = api.http.post("/jobs", files={"file": (name, "text"), "launch": ("launch.json", launch)})
    assert form.json()["settings"] == job.settings.model_dump()
