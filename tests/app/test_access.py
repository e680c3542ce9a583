"""Walks every route of the OpenAPI document as each kind of caller. A new route is walked without being added here."""

import re
from types import SimpleNamespace

import pytest

from npubolt.models.accounts import NewToken
from npubolt.models.result import Launch
from tests.app.harness import refusal
from tests.store.samples import add_compilation

HIDDEN = "hidden"
"""In every text that the project owns."""
PUBLIC = {"read_health", "read_readiness"}
ANY_USER = {
    *PUBLIC,
    *("list_jobs", "list_projects", "list_targets", "list_options", "read_versions", "read_limits"),
    *("list_toolchains", "list_executors"),
    *("sign_in", "read_session", "sign_out", "list_tokens", "issue_token"),
}
ABOUT_THE_PROJECT = {"list_members", "list_project_shares"}
BODIES = {
    "submit_job": {"files": {"a.py": "pass"}, "project": "private"},
    "start_inquiry": {"accuracy": True},
    "update_job": {"name": "renamed"},
    "add_user": {"name": "someone"},
    "update_user": {"is_admin": True},
    "add_project": {"name": "another"},
    "set_member": {"role": "admin"},
    "add_member": {"user": "admin", "role": "viewer"},
    "issue_token": {"name": "mine"},
}


@pytest.fixture(scope="module")
def operations(shared_api):
    paths = shared_api.http.get("/openapi.json").json()["paths"]
    return [(path, method.upper(), each) for path, methods in paths.items() for method, each in methods.items()]


@pytest.fixture
def world(api):
    owner = api.user(private="member")
    api.user(elsewhere="viewer")
    jobs = {}
    for project, text in (("private", HIDDEN), ("elsewhere", "open")):
        jobs[project] = api.submit({"add.py": f"'{text}'"}, project=project, name=text, labels={text: text}).json()[
            "id"
        ]
        attempt = api.claim()
        attempt.append(text)
        add_compilation(attempt, text)
        attempt.append(Launch(kernel=text, grid=(1, 1, 1), compilation=0))
        attempt.finish("passed")
    share = api.call(owner, "POST", f"/jobs/{jobs['private']}/shares").json()
    values = {"job_id": jobs["private"], "project": "private", "user": owner.user, "token_id": owner.id}
    values |= {"share_id": share["id"], "name": "source/add.py"}
    return SimpleNamespace(**jobs, values=values, share=share, secret=share["url"].partition("share=")[2])


def walk(api, operations, values, who, headers=None, **query):
    """Each operation's answer. Those that delete come last, and the job's own deletion last of all."""
    answers = {}
    for path, method, operation in sorted(operations, key=lambda each: (each[1] == "DELETE", -len(each[0]))):
        name = operation["operationId"]
        parameters = {each["name"]: each for each in operation.get("parameters", []) if each["in"] == "query"}
        params = {key: "1" for key, each in parameters.items() if each["required"]}
        params |= {key: value for key, value in query.items() if key in parameters or (key == "share" and "{" in path)}
        url = api.url + re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], "0"), path)
        answers[name] = api.call(who, method, url, params=params, json=BODIES.get(name), headers=headers or {})
        assert "private" in answers[name].headers["cache-control"], name
    api.http.cookies.clear()
    return answers


def succeeded(answers):
    assert {answer.status_code for answer in answers.values() if not answer.is_success} <= {401, 403, 404, 422}
    return {name for name, answer in answers.items() if answer.is_success}


def reading_a_job(api, operations, world):
    """Those that the server's admin can read for this job."""
    reads = [each for each in operations if each[1] == "GET" and "{job_id}" in each[0]]
    readable = succeeded(walk(api, reads, world.values, SimpleNamespace(secret=api.service.token)))
    assert len(readable) >= 12
    return readable


@pytest.mark.parametrize("authorization", ["", "Bearer wrong", "Bearer 令牌".encode(), "Basic test-token"])
def test_a_stranger_reaches_only_the_health_checks(api, operations, world, authorization):
    answers = walk(api, operations, world.values, None, {"Authorization": authorization})
    assert succeeded(answers) == PUBLIC
    for name in answers.keys() - PUBLIC:
        assert "NPUBOLT_TOKEN" in refusal(answers[name], 401)
        assert answers[name].headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize("rights", [{"private": "viewer"}, {"private": "admin", "token": {"role": "viewer"}}])
def test_a_viewer_reads_all_and_changes_nothing(api, operations, world, rights):
    before = api.http.get(f"/jobs/{world.private}").json()
    allowed = ANY_USER | reading_a_job(api, operations, world) | ABOUT_THE_PROJECT
    allowed -= {"list_tokens", "issue_token"} if "token" in rights else set()
    assert succeeded(walk(api, operations, world.values, api.user(**rights))) == allowed
    assert api.http.get(f"/jobs/{world.private}").json() == before


@pytest.mark.parametrize(
    "rights",
    [
        {"elsewhere": "admin"},
        {"elsewhere": "admin", "private": "admin", "token": {"project": "elsewhere"}},
        {"is_admin": True, "token": {"project": "elsewhere"}},
    ],
    ids=["a member", "a token for it", "a server admin's token for it"],
)
def test_another_project_cannot_tell_that_this_one_exists(api, operations, world, rights):
    outsider = api.user(**rights)
    answers = walk(api, operations, world.values, outsider)
    assert succeeded(answers) == ANY_USER - ({"list_tokens", "issue_token"} if "token" in rights else set())
    assert [job["id"] for job in answers["list_jobs"].json()["jobs"]] == [world.elsewhere]
    assert [name for name, answer in answers.items() if HIDDEN in answer.text] == []
    assert [name for name in succeeded(answers) if "private" in answers[name].text] == []
    missing = walk(api, operations, world.values | {"job_id": "f" * 16}, outsider)
    for name in answers.keys() - ANY_USER:
        assert answers[name].text.replace(world.private, "f" * 16) == missing[name].text
    for query in ("project=private", f"text={HIDDEN}", f"kernel={HIDDEN}", f"label={HIDDEN}", f"text={world.private}"):
        assert api.call(outsider, "GET", f"/jobs?{query}").json()["jobs"] == []


def test_ones_own_job_cannot_be_compared_with_a_hidden_one(api, operations, world):
    comparing = [each for each in operations if any(p["name"] == "against" for p in each[2].get("parameters", []))]
    own, outsider = world.values | {"job_id": world.elsewhere}, api.user(elsewhere="member")
    assert len(succeeded(walk(api, comparing, own, outsider, against=world.elsewhere))) >= 3
    for against in (world.private, [world.elsewhere, world.private], [world.private, world.elsewhere]):
        assert succeeded(walk(api, comparing, own, outsider, against=against)) == set()
    assert succeeded(walk(api, comparing, world.values, None, share=world.secret, against=world.elsewhere)) == set()


def test_a_member_works_but_does_not_manage(api, operations, world):
    working = {
        "submit_job",
        "start_inquiry",
        "update_job",
        "cancel_job",
        "share_job",
        "revoke_share",
    } | ABOUT_THE_PROJECT
    allowed = ANY_USER | reading_a_job(api, operations, world) | working
    member = api.user(private="member")
    answers = walk(api, operations, world.values, member)
    assert succeeded(answers) == allowed
    assert api.call(member, "DELETE", answers["submit_job"].headers["location"]).status_code == 204
    managing = {"delete_job", "add_member", "set_member", "remove_member"}
    share = api.http.post(f"/jobs/{world.private}/shares").json()
    answers = walk(api, operations, world.values | {"share_id": share["id"]}, api.user(private="admin"))
    assert succeeded(answers) == allowed | managing


def test_a_share_link_reads_one_job_until_it_is_revoked(api, operations, world):
    readable = reading_a_job(api, operations, world) - {"list_shares"}
    assert succeeded(walk(api, operations, world.values, None, share=world.secret)) == PUBLIC | readable
    assert succeeded(walk(api, operations, {"job_id": world.elsewhere}, None, share=world.secret)) == PUBLIC
    assert refusal(api.call(None, "GET", "/jobs", params={"share": world.secret}), 401)
    api.http.delete(f"/jobs/{world.private}/shares/{world.share['id']}")
    assert succeeded(walk(api, operations, world.values, None, share=world.secret)) == PUBLIC


def test_an_admins_token_for_reading_sees_the_service_and_changes_nothing(api, operations, world):
    watcher = api.store.tokens.issue("admin", NewToken(name="prometheus", role="viewer"))
    seeing = reading_a_job(api, operations, world) | ABOUT_THE_PROJECT | {"list_workers", "read_queue", "read_metrics"}
    assert succeeded(walk(api, operations, world.values, watcher)) == ANY_USER - {"list_tokens", "issue_token"} | seeing


def test_no_route_takes_a_job_under_a_name_that_the_guard_does_not_know(operations):
    names = {each["name"] for _, _, operation in operations for each in operation.get("parameters", [])}
    assert {name for name in names if "job" in name} == {"job_id"}
    assert [path for path, _, _ in operations if "/jobs/{" in path and "/jobs/{job_id}" not in path] == []
