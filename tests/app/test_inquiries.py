"""Linked jobs and their answers, with the test as the worker."""

import math

import pytest

from npubolt.models.accuracy import Bisection, ChangedOutput, Element, bisection_artifact
from npubolt.models.result import Launch
from tests.app.harness import refusal
from tests.store.samples import add_compilation


def finished(api, bundle=b"own", launches=1, **settings):
    job_id = api.submit(**settings).json()["id"]
    attempt = api.claim()
    add_compilation(attempt, bundle=bundle, cache_key="key")
    for _ in range(launches):
        attempt.append(Launch(kernel="add", grid=(1, 1, 1), compilation=0, inputs="abc"))
    attempt.finish("failed")
    return job_id


def ask(api, job_id, **inquiry):
    return api.http.post(f"/jobs/{job_id}/inquiries", json=inquiry)


def test_a_linked_job_has_its_parents_files_and_compilations(api, tmp_path):
    finished(api, b"the cache's")
    parent = finished(api, b"its own", env={"A": "1"})
    linked = ask(api, parent, bisect=True).json()
    assert (linked["parent"], linked["settings"]["env"], linked["settings"]["bisect"]) == (parent, {"A": "1"}, True)
    assert [job["id"] for job in api.http.get("/jobs", params={"parent": parent}).json()["jobs"]] == [linked["id"]]

    attempt = api.claim()
    assert attempt.inherit_compilation("other") is None
    assert attempt.inherit_compilation("key") == (0, b"its own")
    assert [launch.inputs for launch in attempt.parent_launches()] == ["abc"]
    api.store.jobs.delete(parent)
    attempt.write_files(tmp_path)
    assert (tmp_path / "add.py").read_text() == "print(1)"
    assert (attempt.inherit_compilation("key"), attempt.parent_launches()) == (None, [])


def test_a_compilation_kept_only_for_linked_jobs_stays_out_of_the_cache(api):
    api.submit()
    attempt = api.claim()
    add_compilation(attempt, bundle=b"own", cache_key="key", cache=False)
    assert attempt.reuse_compilation("key") is None


def test_only_the_service_links_jobs(api):
    assert "parent" in refusal(api.submit(parent=finished(api)))


def test_an_inquiry_that_cannot_be_answered_is_refused(api):
    job_id = finished(api)
    assert "asks nothing" in refusal(ask(api, job_id))
    assert "no launch 1: it has 1" in refusal(ask(api, job_id, accuracy=True, only_launch=1))
    assert "no launch 2" in refusal(ask(api, job_id, record={"launch": 2}))
    assert "float17" in refusal(ask(api, job_id, accuracy=True, tolerances={"float17": {"rtol": 1}}))
    assert "ran no launch" in refusal(ask(api, finished(api, launches=0), accuracy=True))
    assert "still queued" in refusal(ask(api, api.submit().json()["id"], accuracy=True), 409)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"accuracy": True, "compile_only": True}, "need a run"),
        ({"tolerances": {"float16": {"rtol": 1}}}, "applies to `accuracy`"),
        ({"files": {"a.mlir": "x"}, "passes": ["cse"], "record": {}}, "has `passes`"),
        ({"files": {"a.mlir": "x"}, "passes": ["cse"], "bisect": True, "executor": "simulator"}, "Only the reference"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(api, settings, said):
    assert said in refusal(api.submit(**settings))


def test_numbers_that_are_not_finite_are_strings_and_an_overwritten_answer_is_none(api):
    job_id = api.submit().json()["id"]
    attempt = api.claim()
    element = Element(index=[0], value=math.nan, truth=1, own_precision=1, ulps=math.inf, writer=None)
    answer = Bisection(message="", trials=[], changes=[ChangedOutput(name="x", count=1, elements=[element])])
    attempt.add_artifacts({bisection_artifact(0): answer.model_dump_json().encode()})
    attempt.add_artifacts({bisection_artifact(1): b"{}"})
    (read,) = api.http.get(f"/jobs/{job_id}/launches/0/bisection").json()["changes"][0]["elements"]
    assert (read["value"], read["ulps"]) == ("NaN", "Infinity")
    assert "wrote over it" in refusal(api.http.get(f"/jobs/{job_id}/launches/1/bisection"), 404)
