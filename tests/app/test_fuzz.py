"""Schemathesis sends every route what its schema allows, and what it does not."""

import os

import hypothesis
import pytest
import schemathesis
from schemathesis import GenerationMode

from tests.app.harness import TOKEN, running_api
from tests.store.samples import add_compilation

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))
"""For each route and mode."""


@pytest.fixture(scope="module")
def shared_api(tmp_path_factory, postgres):
    """On the stricter database. Making the requests takes too long to do it for both."""
    with running_api(tmp_path_factory.mktemp("data"), database_url=postgres.new_database()) as api:
        yield api


@pytest.fixture(scope="module")
def schema(shared_api):
    return schemathesis.openapi.from_dict(shared_api.http.get("/openapi.json").json())


@pytest.mark.parametrize("mode", GenerationMode)
def test_no_request_is_a_server_error(api, schema, mode):
    user = api.user(default="member")
    for result in schema.get_all_operations():
        operation = result.ok()
        if not (jobs := api.http.get("/jobs?status=passed").json()["jobs"]):
            jobs = [api.submit().json()]
            while attempt := api.store.queue.claim():
                add_compilation(attempt)
                attempt.finish("passed")
        fuzz(api, operation, mode, {"job_id": jobs[0]["id"], "project": "default", "user": user.user})


def fuzz(api, operation, mode, real):
    """Most made-up names find nothing, so each request is sent again with real ones."""

    @hypothesis.settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(operation.as_strategy(generation_mode=mode))
    def check(case):
        (case.query or {}).pop("share", None)
        if isinstance((case.query or {}).get("wait"), int | float):
            case.query["wait"] = min(case.query["wait"], 0.01)
        made_up = dict(case.path_parameters or {})
        known = {name: real[name] for name in made_up.keys() & real}
        for parameters in [made_up, made_up | known] if known else [made_up]:
            case.path_parameters = parameters
            answer = case.call(base_url=api.url, headers={"Authorization": f"Bearer {TOKEN}"})
            assert answer.status_code < 500, case.as_curl_command()

    if mode.is_positive or operation.body or any(operation.iter_parameters()):
        try:
            check()
        except hypothesis.errors.Unsatisfiable:
            assert mode.is_negative  # any text is a valid value
