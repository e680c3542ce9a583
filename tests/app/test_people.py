import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from sqlalchemy import select

from app.routes import jobs
from npubolt.models.accounts import IssuedToken
from store.tables import Base
from tests.app.harness import refusal

JOB = {"files": {"a.py": "pass"}}


@pytest.fixture
def browser(api):
    with httpx.Client(base_url=api.http.base_url, trust_env=False, verify=False) as browser:
        yield browser


def test_an_admin_takes_a_user_from_nothing_to_a_job(api):
    assert api.http.post("/users", json={"name": " 李@example.org "}).json()["name"] == "李@example.org"
    assert "already a user" in refusal(api.http.post("/users", json={"name": "李@example.org"}), 409)
    token = IssuedToken(**api.http.post("/tokens", json={"name": "laptop", "user": "李@example.org"}).json())
    assert "Ask an admin" in refusal(api.call(token, "POST", "/jobs", json=JOB))
    api.http.post("/projects", json={"name": "kernels"})
    api.http.put("/projects/kernels/members/李@example.org", json={"role": "member"})
    job = api.call(token, "POST", "/jobs", json=JOB).json()
    assert (job["person"], job["project"], job["queue_position"]) == ("李@example.org", "kernels", 0)
    assert "one of: kernels" in refusal(api.call(token, "POST", "/jobs", json=JOB | {"project": "kernel"}))
    [listed] = api.call(token, "GET", "/tokens").json()
    assert listed["name"] == "laptop" and listed["used_at"] and "secret" not in listed
    assert "still has jobs" in refusal(api.http.delete("/projects/kernels"), 409)
    api.http.delete(f"/jobs/{job['id']}")
    assert api.http.delete("/projects/kernels").status_code == 204
    api.http.post("/projects", json={"name": "kernels"})
    assert api.call(token, "GET", "/projects").json() == []


def test_the_servers_own_user_cannot_be_locked_out(api):
    for change in ({"disabled": True}, {"is_admin": False}):
        assert "stays an admin" in refusal(api.http.patch("/users/admin", json=change), 409)


def test_a_project_that_an_admin_names_in_passing_needs_a_proper_name(api):
    assert "cannot be a project's name" in refusal(api.submit(project="../x"))


def test_the_history_of_several_projects_is_one_list(api):
    job_ids = [api.submit(project=project).json()["id"] for project in ["a", "b", "c", "a", "a", "b"]]
    user = api.user(a="viewer", b="member")
    first = api.call(user, "GET", "/jobs?limit=3").json()
    second = api.call(user, "GET", f"/jobs?limit=3&cursor={first['next_cursor']}").json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]] == [job_ids[index] for index in (5, 4, 3, 1, 0)]
    assert api.call(user, "GET", "/session").json()["default_project"] == "b"


def test_no_secret_is_stored(api, browser):
    user = api.user(default="member")
    browser.post("/session", headers={"Authorization": f"Bearer {user.secret}"})
    link = api.call(user, "POST", api.submit().headers["location"] + "/shares").json()["url"]
    with api.store.database.read() as session:
        stored = repr([session.execute(select(table)).all() for table in Base.metadata.sorted_tables])
    assert user.id in stored
    assert [each for each in (user.secret, link.partition("=")[2], *browser.cookies.values()) if each in stored] == []


def test_a_cookie_needs_its_csrf_token_to_change_anything(api, browser):
    answer = browser.post("/session", headers={"Authorization": f"Bearer {api.user(default='member').secret}"})
    assert "HttpOnly" in answer.headers["set-cookie"] and "SameSite=strict" in answer.headers["set-cookie"]
    proof = {"X-CSRF-Token": browser.get("/session").json()["csrf_token"]}
    for headers in ({}, {"X-CSRF-Token": "0" * 64}):
        assert "X-CSRF-Token" in refusal(browser.post("/jobs", json=JOB, headers=headers), 403)
    assert browser.post("/jobs", json=JOB, headers=proof).status_code == 202
    cookies = dict(browser.cookies)
    browser.delete("/session", headers=proof)
    browser.cookies = cookies
    assert refusal(browser.get("/session"), 401)


def revoke(api, user):
    api.call(user, "DELETE", f"/tokens/{user.id}")


def disable(api, user):
    api.http.patch(f"/users/{user.user}", json={"disabled": True})


def remove(api, user):
    api.http.delete(f"/projects/default/members/{user.user}")


@pytest.mark.parametrize("take_away", [revoke, disable, remove])
def test_lost_access_ends_sessions_streams_and_waits(api, browser, monkeypatch, take_away):
    monkeypatch.setattr(jobs, "_TRUSTED_SECONDS", 0)
    user, url = api.user(default="member"), api.submit().headers["location"]
    attempt = api.claim()
    browser.post("/session", headers={"Authorization": f"Bearer {user.secret}"})
    share = api.call(user, "POST", f"{url}/shares").json()["url"].partition("?")[2]
    with ThreadPoolExecutor() as pool:
        stream, wait = (
            pool.submit(browser.get, address, timeout=30) for address in (f"{url}/events", f"{url}?wait=30")
        )
        api.until_waiting(2)
        take_away(api, user)
        assert "passed" not in stream.result().text
        attempt.finish("passed")
    assert {wait.result().status_code, browser.get(url).status_code} <= {401, 404}
    assert api.call(None, "GET", f"{url}?{share}").status_code == 404


def test_tokens_and_links_expire_and_a_token_makes_none_that_outlives_it(api):
    user, url = api.user(default="member", token={"days": 1}), api.submit().headers["location"]
    heir = IssuedToken(**api.call(user, "POST", "/tokens", json={"name": "heir", "days": 9}).json())
    assert heir.expires_at == user.expires_at
    brief = IssuedToken(**api.call(user, "POST", "/tokens", json={"name": "brief", "days": 1e-9}).json())
    share = api.http.post(f"{url}/shares", json={"days": 1e-9}).json()["url"].partition("?")[2]
    time.sleep(0.01)
    assert "expired" in refusal(api.call(brief, "GET", url), 401)
    assert "expired" in refusal(api.call(None, "GET", f"{url}?{share}"), 404)


def test_only_an_admin_touches_anothers_tokens(api):
    user = api.user()
    assert refusal(api.call(user, "POST", "/tokens", json={"name": "x", "user": "admin"}), 403)
    assert refusal(api.call(user, "GET", "/tokens?user=admin"), 403)
    assert api.http.delete(f"/tokens/{user.id}").status_code == 204


def test_adding_a_member_never_changes_a_role(api):
    admin, newcomer = api.user(own="admin"), api.user()
    for user, status in ((newcomer.user, 201), (newcomer.user, 409), (admin.user, 409)):
        answer = api.call(admin, "POST", "/projects/own/members", json={"user": user, "role": "viewer"})
        assert answer.status_code == status
    assert "already in 'own', with the role admin" in refusal(answer, 409)
    assert api.call(admin, "GET", "/projects").json() == [{"name": "own", "role": "admin"}]


def test_the_last_admin_of_a_project_cannot_step_down(api):
    first, away = api.user(led="admin"), api.user(led="admin")
    disable(api, away)
    own = f"/projects/led/members/{first.user}"
    assert "last admin" in refusal(api.call(first, "PUT", own, json={"role": "member"}), 409)
    assert "last admin" in refusal(api.call(first, "DELETE", own), 409)
    second = api.user(led="admin")
    with ThreadPoolExecutor() as pool:
        left = pool.map(lambda who: api.call(who, "DELETE", f"/projects/led/members/{who.user}"), [first, second])
    assert sorted(answer.status_code for answer in left) == [204, 409]
    for member in api.http.get("/projects/led/members").json():  # a server admin can always put it right again
        assert api.http.delete(f"/projects/led/members/{member['user']}").status_code == 204


def test_a_token_that_would_open_nothing_is_refused(api):
    user = api.user()
    wanted = {"name": "ci", "user": user.user}
    assert "is not in 'default'" in refusal(api.http.post("/tokens", json=wanted | {"project": "default"}), 409)
    disable(api, user)
    assert "is disabled" in refusal(api.http.post("/tokens", json=wanted), 409)


@pytest.mark.parametrize(
    ("path", "body", "rule"),
    [
        ("/users", {"name": "no spaces"}, "up to 64 letters"),
        ("/projects", {"name": ""}, "up to 64 letters"),
        ("/projects/default/members", {"user": "-x", "role": "member"}, "up to 64 letters"),
        ("/tokens", {"name": "x", "project": "a/b"}, "up to 64 letters"),
        ("/tokens", {"name": "two\nlines"}, "no line break"),
    ],
)
def test_a_rule_for_names_is_given_in_words(api, path, body, rule):
    detail = refusal(api.http.post(path, json=body))
    assert rule in detail and "^" not in detail
