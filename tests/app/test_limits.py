import http.client
import json
from contextlib import closing

import pytest

from tests.app.harness import TOKEN, refusal, running_api

FORM = "multipart/form-data; boundary=b"
PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.py"\r\n\r\n'


@pytest.fixture(scope="module")
def shared_api(tmp_path_factory):
    with running_api(tmp_path_factory.mktemp("data"), source_bytes=1000, source_files=3, tensor_bytes=5000) as api:
        yield api


@pytest.fixture(params=["json", "form"])
def send(api, request):
    def send(sizes):
        files = {name: "1" * size for name, size in sizes.items()}
        if request.param == "json":
            return api.submit(files, name="run", launch={})
        parts = [("launch", ("launch.json", "{}")), *(("file", item) for item in files.items())]
        return api.http.post("/jobs", data={"name": "run"}, files=parts)

    return send


def test_a_job_at_every_limit_is_accepted(send):
    assert send({"a.py": 1000, "x.npy": 2500, "y.bin": 2500}).status_code == 202


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ({"a.py": 500, "b.txt": 501}, "'b.txt', the source is past the limit of 1,000 bytes"),
        ({"a.py": 1, "x.npy": 5000, "y.safetensors": 1}, "tensors are past the limit of 5,000 bytes"),
        ({"a.py": 1, "b": 0, "c": 0, "d": 0}, "at most 3 files"),
    ],
)
def test_one_past_a_limit_is_refused(send, sizes, cause):
    assert cause in refusal(send(sizes), 413)


@pytest.mark.parametrize(
    ("headers", "start"),
    [
        ({"Content-Type": "application/json", "Content-Length": 10**10}, b""),
        ({"Content-Type": FORM, "Content-Length": 10**10}, b""),
        ({"Content-Type": FORM, "Content-Length": 5000}, PART + b"1" * 2000),
        ({"Content-Type": "application/json", "Transfer-Encoding": "chunked"}, b"FFFFFF\r\n" + b" " * 1_100_000),
    ],
    ids=["declared json", "declared form", "source in a form", "undeclared"],
)
def test_the_refusal_comes_before_the_body_is_complete(api, headers, start):
    with closing(http.client.HTTPConnection(api.url.removeprefix("http://"), timeout=20)) as connection:
        connection.putrequest("POST", "/api/v1/jobs")
        for name, value in (headers | {"Authorization": f"Bearer {TOKEN}"}).items():
            connection.putheader(name, value)
        connection.endheaders(start)
        assert json.load(connection.getresponse())["status"] == 413


def test_settings_have_a_limit_of_their_own(api):
    assert "settings are past the limit of 1 MB" in refusal(api.submit(env={"A": "1" * 1_000_000}), 413)
    form = api.http.post("/jobs", files={"launch": ("launch.npy", " " * 1_000_001)})
    assert "settings are past the limit of 1 MB" in refusal(form, 413)
    assert "too many values" in refusal(api.http.post("/jobs", content="[" * 1_001_000), 413)


def test_the_limits_are_published(api):
    limits = api.http.get("/limits").json()
    assert limits == api.store.settings.limits.model_dump()
    assert limits["source_files"] == 3
