"""Limits, routing, readiness and metrics."""

import re
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.app.harness import WORKER, refusal, running_api

JOB = {"files": {"a.py": "pass"}}


@pytest.mark.parametrize(("limit", "most"), [("jobs_per_minute", 60), ("queued_jobs", 10)])
def test_a_user_past_a_limit_is_told_when_to_come_back(api, monkeypatch, limit, most):
    monkeypatch.setattr(api.store.settings, limit, 1)
    user, key = api.user(default="member"), {"Idempotency-Key": "first"}
    job = api.call(user, "POST", "/jobs", json=JOB, headers=key).json()
    refused = api.call(user, "POST", "/jobs", json=JOB)
    assert "1 jobs" in refusal(refused, 429)
    assert 0 < int(refused.headers["retry-after"]) <= most
    assert api.call(user, "POST", "/jobs", json=JOB, headers=key).json()["id"] == job["id"]
    assert refusal(api.call(user, "POST", "/jobs", json=JOB | {"name": "other"}, headers=key), 409)
    assert api.call(api.user(default="member"), "POST", "/jobs", json=JOB).status_code == 202


def test_a_job_that_no_worker_can_run_is_told_so(api):
    api.store.workers.announce(replace(WORKER, offers=WORKER.offers | {"executor": ["npu"]}))
    assert "no executor 'simulator'" in refusal(api.submit())
    api.store.workers.announce(replace(WORKER, name="b1", offers=WORKER.offers | {"target": ["Ascend910B1"]}))
    assert "No one worker has the executor simulator and the target Ascend910B4" in refusal(api.submit())
    assert api.submit(target="Ascend910B1").status_code == 202
    api.store.workers.announce(WORKER)


def test_a_nearly_full_disk_refuses_jobs_and_fails_readiness(api, monkeypatch):
    url = api.submit().headers["location"]
    assert api.http.get("/ready").json() == {"checks": ["database", "artifacts", "disk"], "degraded": []}
    monkeypatch.setattr(api.store.settings, "reserve_bytes", 10**18)
    assert "disk is full" in refusal(api.submit(), 507)
    assert "Not ready: disk." in refusal(api.http.get("/ready"), 503)
    assert api.http.delete(url).status_code == 204


def test_workers_keep_their_order_and_the_queue_has_a_length(api):
    assert api.http.get("/queue").json() == {"length": 0, "oldest_at": None}
    _, second, _ = (api.submit().json() for _ in range(3))
    api.claim()
    assert api.http.get("/queue").json() == {"length": 2, "oldest_at": second["created_at"]}
    for name in ("a", "z", "a"):
        api.store.workers.announce(replace(WORKER, name=name))
        names = [worker["name"] for worker in api.http.get("/workers").json()]
        assert names == sorted(names)


def test_metrics_tell_of_the_queue_and_of_requests(api):
    api.store.workers.announce(WORKER)
    for _ in range(3):
        api.submit()
    api.claim()
    families = text_string_to_metric_families(api.http.get("/metrics").text)
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert [values["npubolt_jobs", status] for status in ("queued", "running", "error")] == [2, 1, 0]
    assert values["npubolt_request_seconds_count", "submit_job", "202"] >= 3
    assert all(values[f"npubolt_{name}",] > 0 for name in ("oldest_queued_seconds", "artifact_bytes", "slots"))


def test_texts_that_a_database_may_choke_on_are_stored_or_refused(api):
    wide = "".join(chr(0x20000 + number * 7919 % 40_000) for number in range(500))
    assert api.submit(labels={wide: wide[::-1]}, name=wide).status_code == 202
    assert "NUL" in refusal(api.http.get("/jobs?name=%00")) + refusal(api.http.get("/jobs/%00"))


def test_a_proxy_may_strip_its_prefix_or_pass_it_on(tmp_path):
    with running_api(tmp_path, path_prefix="/npubolt") as api:
        for sent_to in (api.url, f"{api.url}/npubolt"):
            answer = api.http.post(f"{sent_to}/api/v1/jobs", json=JOB)
            job = answer.json()
            assert job["url"] == f"{api.url}/npubolt/jobs/{job['id']}"
            assert answer.headers["location"] == f"{api.url}/npubolt/api/v1/jobs/{job['id']}"
            assert "private" in answer.headers["cache-control"]
            script = re.search(r'src="/npubolt(/static/.*?)"', api.http.get(sent_to).text)[1]
            assert api.http.get(sent_to + script).is_success
