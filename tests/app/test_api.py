import errno
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.app.harness import CAPABILITIES, WORKER, refusal, running_api


@pytest.fixture(scope="module")
def document(shared_api):
    return shared_api.http.get("/openapi.json").json()


def routes(api, document):
    for path, methods in document["paths"].items():
        for method in methods:
            yield method, api.url + re.sub(r"\{\w+\}", "0", path)


def test_every_route_of_a_missing_job_says_so(api, document):
    requests = [route for route in routes(api, document) if "/jobs/0" in route[1]]
    details = [refusal(api.http.request(*route, params={"text": "x"}, json={}), 404) for route in requests]
    assert len(details) >= 17
    assert all("no job '0'" in detail for detail in details)


def test_unknown_routes_are_problems(api):
    assert "no route GET /api/v1/docs" in refusal(api.http.get("/docs"), 404)
    assert "no route PUT" in refusal(api.http.put("/jobs"), 405)


@pytest.mark.parametrize(
    ("error", "status", "detail"),
    [(RuntimeError("/private/path"), 500, "Its log has the cause"), (OSError(errno.ENOSPC, ""), 507, "disk is full")],
)
def test_the_services_own_failure_is_a_problem(api, monkeypatch, error, status, detail):
    def fail(*_arguments):
        raise error

    monkeypatch.setattr(api.store.jobs, "submit", fail)
    response = api.http.post("/jobs", json={"files": {"a.py": "1"}}, headers={"Connection": "close"})
    assert detail in refusal(response, status)
    assert "private" not in response.text


def test_the_document_is_whole_and_its_examples_are_accepted(api, document):
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document))) <= set(
        document["components"]["schemas"]
    )
    assert "HTTPValidationError" not in document["components"]["schemas"]
    examples = document["paths"]["/api/v1/jobs"]["post"]["requestBody"]["content"]["application/json"]["examples"]
    assert [api.http.post("/jobs", json=example["value"]).status_code for example in examples.values()] == [202] * 3


def test_the_workers_toolchain_is_published(api):
    published = {name: api.http.get(f"/{name}").json() for name in ("versions", "targets", "options")}
    assert published | {"choices": api.http.get("/toolchains").json()} == CAPABILITIES.model_dump()
    assert api.http.get("/executors").json() == ["simulator"]


def test_the_first_submission_waits_for_a_worker_to_announce_itself(tmp_path):
    with running_api(tmp_path, announce=False) as api, ThreadPoolExecutor() as pool:
        answer = pool.submit(api.submit)
        assert api.http.get("/health").json()["status"] == "starting"
        api.store.workers.announce(WORKER)
        assert answer.result().status_code == 202
        assert api.http.get("/health").json()["status"] == "ok"


def test_jobs_are_refused_while_no_worker_can_take_them(tmp_path):
    with running_api(tmp_path, announce=False) as api:
        api.service.first_announcement_seconds = 0
        assert "No worker has started" in refusal(api.submit(), 503)
        api.store.workers.announce(replace(WORKER, state="refusing", problem="This kernel has no Landlock."))
        assert "no Landlock" in refusal(api.submit(), 503)
        assert "Landlock" not in refusal(api.http.get("/health"), 503)
        assert "retry-after" not in api.submit().headers
        api.store.workers.announce(replace(WORKER, state="paused", problem="Its disk is full."))
        assert "disk is full" in refusal(paused := api.submit(), 503)
        assert paused.headers["retry-after"] == "5"
