"""Share links and unfinished jobs end with the rights of whoever started them."""

import io
import zipfile
from datetime import datetime, timedelta

import pytest
from sqlalchemy import update

from npubolt.models.accounts import NewToken
from store.errors import Conflict
from store.tables import ShareRow
from tests.app.harness import refusal
from tests.store.samples import submit

JOB = {"files": {"a.py": "pass"}}
# Who they are, and the change that takes their right away, with the one that gives it back.
LOSSES = {
    "disabled": ({"default": "member"}, "PATCH", "/users/{}", {"disabled": True}, {"disabled": False}),
    "no longer an admin": ({"is_admin": True}, "PATCH", "/users/{}", {"is_admin": False}, {"is_admin": True}),
    "a viewer": ({"default": "admin"}, "PUT", "/projects/default/members/{}", {"role": "viewer"}, {"role": "member"}),
    "removed": ({"default": "member"}, "DELETE", "/projects/default/members/{}", None, None),
}


def share(api, maker, url, **wanted):
    """The address that a guest reads."""
    link = api.call(maker, "POST", f"{url}/shares", json=wanted).json()["url"]
    return f"{url}?{link.partition('?')[2]}"


def opens(api, link):
    return api.call(None, "GET", link).is_success


@pytest.mark.parametrize(("rights", "method", "path", "loss", "undoing"), LOSSES.values(), ids=LOSSES)
def test_links_and_jobs_end_for_good_with_their_makers_right(api, rights, method, path, loss, undoing):
    user, other = api.user(**rights), api.user(default="member")
    running, queued = (api.call(user, "POST", "/jobs", json=JOB).headers["location"] for _ in range(2))
    attempt = api.claim()
    others = api.call(other, "POST", "/jobs", json=JOB).json()["id"]
    link, others_link = share(api, user, queued), share(api, other, queued)
    assert opens(api, link)
    assert api.http.request(method, path.format(user.user), json=loss).is_success
    if undoing:
        assert api.http.request(method, path.format(user.user), json=undoing).is_success
    assert (opens(api, link), opens(api, others_link)) == (False, True)
    for url in (running, queued):
        job = api.http.get(url).json()
        assert job["status"] == "cancelled" and "may no longer run jobs" in job["findings"][0]["message"]
    assert not attempt.heartbeat()
    assert api.store.queue.claim().job_id == others


def test_what_they_may_still_do_goes_on(api):
    user = api.user(default="admin", other="member", is_admin=True)
    url = api.call(user, "POST", "/jobs", json=JOB | {"project": "default"}).headers["location"]
    link = share(api, user, url)
    api.http.patch(f"/users/{user.user}", json={"is_admin": False})
    api.http.put(f"/projects/default/members/{user.user}", json={"role": "member"})
    api.http.delete(f"/projects/other/members/{user.user}")
    assert opens(api, link) and api.http.get(url).json()["status"] == "queued"


def test_a_submission_that_was_under_way_is_refused(api):
    user = api.user(default="member")
    api.http.patch(f"/users/{user.user}", json={"disabled": True})
    with pytest.raises(Conflict, match="disabled"):
        submit(api.store, person=user.user)


def test_a_link_ends_with_its_own_token(api, monkeypatch):
    first, url = api.user(default="member"), api.submit().headers["location"]
    unknown = share(api, first, url)
    with api.store.database.write() as session:  # as schema 0003 left it
        session.execute(update(ShareRow).values(credential=None))
    second, third = (api.store.tokens.issue(first.user, NewToken(name=name)) for name in "23")
    servers = f"{url}?{api.http.post(f'{url}/shares').json()['url'].partition('?')[2]}"
    links = [unknown, share(api, second, url), share(api, third, url), servers]
    api.http.delete(f"/tokens/{second.id}")
    assert [opens(api, link) for link in links] == [True, False, True, True]
    api.http.delete(f"/tokens/{first.id}")
    assert [opens(api, link) for link in links] == [False, False, True, True]
    monkeypatch.setattr(api.service, "token", "changed")
    assert [opens(api, link) for link in links] == [False, False, True, False]
    monkeypatch.undo()


@pytest.mark.parametrize(
    ("body", "token_days", "days"), [(None, None, 30), ({"days": None}, None, 30), ({"days": 90}, None, 90), ({}, 2, 2)]
)
def test_a_link_lasts_thirty_days_and_no_longer_than_its_token(api, body, token_days, days):
    user, url = api.user(default="member", token={"days": token_days}), api.submit().headers["location"]
    link = api.call(user, "POST", f"{url}/shares", json=body).json()
    lasts = datetime.fromisoformat(link["expires_at"]) - datetime.fromisoformat(link["created_at"])
    assert round(lasts / timedelta(days=1)) == days


def test_a_project_lists_the_links_that_work(api):
    user = api.user(listed="member", apart="member")
    first, second, apart = (
        api.submit(project=name, name=name).headers["location"] for name in ["listed"] * 2 + ["apart"]
    )
    for url, days in ((first, 1), (second, 1e-9), (second, 1), (apart, 1)):
        share(api, user, url, days=days)
    listed = api.call(user, "GET", "/projects/listed/shares").json()
    assert [(each["job_id"], each["job_name"]) for each in listed] == [(url[-16:], "listed") for url in (first, second)]
    assert refusal(api.http.get("/projects/misspelt/shares"), 404)


def test_a_guest_sees_no_value_of_the_environment(api):
    user, url = api.user(default="member"), api.submit(env={"KEY": "s3cret"}).headers["location"]
    link = share(api, user, url)
    assert api.call(user, "GET", url).json()["settings"]["env"] == {"KEY": "s3cret"}
    assert api.call(None, "GET", link).json()["settings"]["env"] == {"KEY": "(hidden)"}
    archive = zipfile.ZipFile(io.BytesIO(api.call(None, "GET", link.replace("?", "/reproducer?")).content))
    contents = b"".join(map(archive.read, archive.namelist()))
    assert b"KEY" in contents and b"s3cret" not in contents
