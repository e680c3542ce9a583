import re

import pytest
from playwright.sync_api import expect

LIST = re.compile(r"/api/v1/jobs\?")


def test_the_history_is_live_and_its_jobs_are_renamed_pinned_and_deleted(page, client):
    page.goto("/history?label=suite=history")
    expect(page.get_by_role("heading", name="No job matches")).to_be_visible()
    jobs = [client.submit(files={f"{name}.py": "pass"}, labels={"suite": "history"}, wait=120) for name in ("a", "b")]
    names = page.locator(".job-name")
    expect(names).to_have_text(["b.py", "a.py"])

    page.keyboard.press("j")
    page.keyboard.press("j")
    page.keyboard.press("r")
    page.get_by_label("Job name").fill("the baseline")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["b.py", "the baseline"])
    page.keyboard.press("p")
    page.get_by_label("Pinned").check()
    expect(names).to_have_text(["the baseline"])
    assert client.job(jobs[0].id).pinned

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(names).to_have_count(0)
    page.goto(f"/jobs/{jobs[0].id}")
    expect(page.get_by_role("alert")).to_contain_text("no job")


def refuse(route):
    route.fulfill(status=429, json={"detail": "Not now."})


def test_a_failed_refresh_keeps_the_list_and_a_failed_rename_what_was_typed(page, client):
    job = client.submit(files={"kept.py": "pass"}, labels={"suite": "refresh"}, wait=120)
    page.goto("/history?label=suite=refresh")
    expect(page.locator(".job-name")).to_have_text("kept.py")
    held = []
    with page.expect_request(LIST):
        page.route(LIST, lambda route: held.append(route))
    page.get_by_role("button", name="Rename").click()
    page.get_by_label("Job name").fill("half a na")
    refuse(held.pop())
    expect(page.get_by_role("alert")).to_have_text("This list may be out of date. Not now.")
    expect(page.get_by_label("Job name")).to_have_value("half a na")
    page.unroute(LIST)

    page.route(f"**/jobs/{job.id}", refuse, times=1)
    page.keyboard.type("me\n")
    expect(page.locator(".toast")).to_have_text("Not now.")
    page.get_by_label("Job name").press("Enter")
    expect(page.locator(".job-name")).to_have_text("half a name")
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.fixture(scope="module")
def long_history(client):
    jobs = (client.submit(files={f"job{number}.py": "pass"}, labels={"suite": "long"}) for number in range(52))
    return [client.cancel(job.id) for job in jobs]


def test_back_returns_to_the_job_that_was_opened(page, long_history):
    page.goto("/history?label=suite=long")
    page.get_by_role("button", name="Show older jobs").click()
    page.get_by_role("link", name="job0.py").click()
    expect(page.get_by_role("heading", name="job0.py")).to_be_visible()
    page.go_back()
    expect(page.locator(".job-name")).to_have_count(len(long_history))
    expect(page.locator("tr[aria-current=true] .job-name")).to_have_text("job0.py")
    expect(page.locator("tr[aria-current=true] .job-name")).to_be_in_viewport()
