"""Files go by their hashes, within one project."""

import hashlib
import os

import httpx
import pytest

from npubolt import Client
from tests.app.harness import refusal, running_api

DATA = os.urandom(200_000)


@pytest.fixture
def posts(monkeypatch):
    """The size of each submission. `before` has what to do ahead of each."""

    class Posts(list):
        before = iter(())

    posts, send = Posts(), httpx.Client.send

    def counting(self, request, **arguments):
        if request.method == "POST":
            next(posts.before, lambda: None)()
            posts.append(int(request.headers["content-length"]))
        return send(self, request, **arguments)

    monkeypatch.setattr(httpx.Client, "send", counting)
    return posts


def listing(**files):
    lines = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}.py\n" for name, data in files.items())
    return [("stored", ("list", lines))]


def test_a_second_run_sends_only_what_changed(api, client, write, posts, tmp_path):
    write({"main.py": "pass", "data.txt": DATA, "a/b c.txt": "1"})
    client.delete(client.submit(".").id)
    client.cancel(client.submit(".").id)
    assert posts[3] > len(DATA)
    write({"a/b c.txt": "2"})
    posts.clear()
    client.submit(".")
    assert sum(posts) < 3_000
    api.claim().write_files(tmp_path / "job")
    assert [(tmp_path / "job" / name).read_bytes() for name in ("data.txt", "a/b c.txt")] == [DATA, b"2"]


def test_a_file_that_is_deleted_after_the_question_is_sent_after_all(api, client, write, posts):
    write({"main.py": "pass", "data.txt": DATA})
    first = client.submit(".")
    write({"main.py": "print()"})
    posts.before = iter([lambda: None, lambda: api.store.jobs.delete(first.id)])
    assert client.download(client.submit(".").id, "source/data.txt") == DATA


def test_a_file_that_is_deleted_while_the_job_is_stored_is_sent_after_all(api, client, write, monkeypatch):
    write({"main.py": "pass", "data.txt": DATA})
    doomed, submit = [client.submit(".").id], api.store.jobs.submit

    def after_retention(*arguments):
        while doomed:
            api.store.jobs.delete(doomed.pop())
        return submit(*arguments)

    monkeypatch.setattr(api.store.jobs, "submit", after_retention)
    assert client.download(client.submit(".").id, "source/data.txt") == DATA


def test_a_file_that_the_disk_lost_is_sent_again(api, client, write):
    write({"main.py": "pass", "data.txt": DATA})
    client.submit(".")
    next(api.store.settings.data_dir.rglob(f"{hashlib.sha256(DATA).hexdigest()}.zst")).unlink()
    assert client.download(client.submit(".").id, "source/data.txt") == DATA


def test_another_projects_file_is_as_missing_as_one_that_nobody_has(api):
    owner, other = api.user(red="member"), api.user(blue="member")

    def ask(who, **data):
        answer = api.call(who, "POST", "/jobs", files=listing(secret=b"KEY = 1"), data=data)
        return answer.status_code, answer.json()

    before = ask(other), ask(other, project="red")
    api.call(owner, "POST", "/jobs", json={"files": {"secret.py": "KEY = 1"}})
    assert (ask(other), ask(other, project="red")) == before
    assert (before[0][0], before[0][1]["missing"], before[1][0]) == (409, ["secret.py"], 422)
    assert ask(owner)[0] == 202


def test_one_key_gives_one_job_however_the_files_went(client, write):
    write({"main.py": "pass", "data.txt": DATA})
    assert client.submit(".", idempotency_key="k").id == client.submit(".", idempotency_key="k").id


def test_stored_files_are_checked_like_any_others(tmp_path):
    with running_api(tmp_path, source_files=3, source_bytes=25) as api:

        def post(files):
            return api.http.post("/jobs", files=files)

        api.submit({"a.py": "x = 123456", "empty.txt": ""})
        assert "source is past the limit" in refusal(post(listing(**dict.fromkeys("abc", b"x = 123456"))), 413)
        assert "at most 3 files" in refusal(post(listing(**dict.fromkeys("abcd", b"unknown"))), 413)
        assert "more files than" in refusal(post([("stored", ("list", "\n" * 4000))]), 413)
        assert "leads out" in refusal(post(listing(**{"../a": b"x = 123456"})))
        assert "is empty" in refusal(post(listing(a=b"")))
        assert "Two files" in refusal(post([*listing(a=b""), ("file", ("a.py", "1"))]))
        assert "sha256sum" in refusal(post([("stored", ("list", "abc a.py"))]))


def test_a_job_is_resubmitted_without_its_files(api, posts):
    with Client(api.url, api.user(red="member", blue="member").secret) as client:
        job = client.submit(files={"main.py": "pass", "data.txt": DATA}, project="red")
        posts.clear()
        again = client.resubmit(job, args=["-x"])
        assert (again.files, again.project, again.settings.args) == (job.files, "red", ["-x"])
        assert sum(posts) < 1_000
        assert client.download(client.resubmit(job, project="blue").id, "source/data.txt") == DATA
