import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from app import watcher
from store.history import search as history
from tests.app.harness import refusal, running_api
from tests.store.samples import add_compilation


@pytest.fixture
def no_polling(monkeypatch):
    """Only the doorbell can wake a request now."""
    monkeypatch.setattr(watcher, "_POLL_SECONDS", 3600)


def read_events(lines):
    fields = {}
    for line in lines:
        if line:
            name, value = line.split(": ", 1)
            fields[name] = value
        else:
            yield int(fields["id"]), fields["event"], json.loads(fields["data"])


def test_wait_answers_when_the_job_ends(api, no_polling):
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(api.http.post, "/jobs?wait=3600", files={"file": ("add.py", "print(1)")})
        attempt = api.claim()
        api.until_waiting(1)
        attempt.append("1\n")
        attempt.finish("passed")
    job = answer.result().json()
    assert (answer.result().status_code, job["status"], job["stdout"]) == (200, "passed", "1\n")


def test_wait_runs_out(api):
    assert api.http.get(api.submit().headers["location"], params={"wait": 0.05}).json()["status"] == "queued"


def test_more_requests_can_wait_than_the_server_has_threads(api, no_polling):
    url = api.submit().headers["location"]
    with ThreadPoolExecutor(60) as pool:
        answers = [pool.submit(api.http.get, url, params={"wait": 3600}) for _ in range(60)]
        api.until_waiting(60)
        api.http.post(f"{url}/cancel")
    assert {answer.result().json()["status"] for answer in answers} == {"cancelled"}


def test_events_come_live_and_resume(api, no_polling):
    url = api.submit().headers["location"] + "/events"
    with api.http.stream("GET", url) as response:
        events = read_events(response.iter_lines())
        assert next(events) == (1, "status", {"status": "queued"})
        attempt = api.claim()
        assert next(events) == (2, "status", {"status": "running"})
        attempt.append("a\n\nevent: status\u2028\x85")
        attempt.heartbeat()
        assert next(events) == (3, "stdout", {"text": "a\n\nevent: status\u2028\x85"})
        attempt.finish("failed")
        assert list(events) == [(4, "status", {"status": "failed"})]
    resumed = api.http.get(url, headers={"Last-Event-ID": "2"})
    assert [number for number, _, _ in read_events(resumed.iter_lines())] == [3, 4]


def test_deleting_a_job_ends_its_stream(api, no_polling):
    url = api.submit().headers["location"]
    with api.http.stream("GET", f"{url}/events") as response:
        events = read_events(response.iter_lines())
        next(events)
        assert api.http.delete(url).status_code == 204
        assert list(events) == []
    assert "no job" in refusal(api.http.get(url), 404)


def test_the_sweeper_wakes_a_worker_for_a_lost_job(tmp_path):
    with running_api(tmp_path, lease_seconds=0.1) as api:
        api.submit()
        lost, again = api.claim(), api.claim()
        assert (again.job_id, again.number) == (lost.job_id, 2)


def test_the_history_is_paged_without_gaps_while_jobs_arrive(api):
    job_ids = [api.submit().json()["id"] for _ in range(5)]
    seen, query = [], {"limit": 2}
    while query.get("cursor", 0) is not None:
        page = api.http.get("/jobs", params=query).json()
        seen += [job["id"] for job in page["jobs"]]
        query["cursor"] = page["next_cursor"]
        api.submit()
    assert seen == job_ids[::-1]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("status=running", ["100% Add"]),
        ("project=ci", ["softmax"]),
        ("target=Ascend910B1", ["softmax"]),
        ("name=add", ["100% Add"]),
        ("name=%25", ["100% Add"]),
        ("kernel=add", ["100% Add"]),
        ("label=commit", ["softmax", "100% Add"]),
        ("label=commit=b", ["softmax"]),
        ("label=commit=b&label=branch=main", []),
    ],
)
@pytest.mark.parametrize("few", [0, 500])
def test_the_history_is_filtered(api, monkeypatch, query, names, few):
    monkeypatch.setattr(history, "_FEW", few)
    api.submit(name="100% Add", labels={"commit": "a", "branch": "main"})
    add_compilation(api.claim())
    api.submit(name="softmax", project="ci", target="Ascend910B1", labels={"commit": "b"})
    assert [job["name"] for job in api.http.get(f"/jobs?{query}").json()["jobs"]] == names


def test_a_misspelt_filter_is_refused(api):
    assert "Did you mean status" in refusal(api.http.get("/jobs?stats=failed"))


def test_passes_and_their_dumps(api):
    url = api.submit().headers["location"]
    add_compilation(api.claim())
    passes = api.http.get(f"{url}/compilations/0/passes").json()
    assert [(entry["name"], entry["changed"]) for entry in passes] == [
        ("input", True),
        ("inline", True),
        ("cse", False),
    ]
    dump = api.http.get(f"{url}/compilations/0/passes/2").json()
    assert dump == {"ir": "add after", "sources": [{"file": "add.py", "line": 1}], "lines": [[0]]}
    assert "no compilation 1" in refusal(api.http.get(f"{url}/compilations/1/passes"), 404)
    assert "no pass 9" in refusal(api.http.get(f"{url}/compilations/0/passes/9"), 404)
    assert "path.compilation" in refusal(api.http.get(f"{url}/compilations/{10**30}/passes"))


def test_an_artifact_is_never_active_content(api):
    url = api.submit().headers["location"]
    api.claim().add_artifacts({'out/报告 "1".html': b"<b>bold</b>"})
    assert [entry["name"] for entry in api.http.get(f"{url}/artifacts").json()] == [
        'out/报告 "1".html',
        "source/add.py",
    ]
    response = api.http.get(f'{url}/artifacts/out/报告 "1".html')
    assert response.content == b"<b>bold</b>"
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["x-content-type-options"] == "nosniff"
    assert response.headers["content-disposition"] == "attachment; filename*=UTF-8''%E6%8A%A5%E5%91%8A%20%221%22.html"
    assert "no artifact" in refusal(api.http.get(f"{url}/artifacts/other"), 404)
