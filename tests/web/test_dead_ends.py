"""The workbench when things change under it, or its user slips."""

import re

import pytest
from playwright.sync_api import expect

from tests.paths import EXAMPLES
from tests.web.steps import paste, run, shown_pass, write

SLEEPER = {"a.py": "import time\nprint('begun', flush=True)\ntime.sleep(100)"}


def test_a_running_job_that_is_unshared_or_deleted_says_so_and_is_not_returned_to(page, open_page, client):
    job = client.submit(files=SLEEPER)
    page.goto(f"/jobs/{job.id}")
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Make a guest link").click()
    guest = open_page()
    guest.goto(page.get_by_label("Guest link").input_value())
    expect(guest.get_by_role("region", name="Output")).to_contain_text("begun")
    page.get_by_role("button", name="Revoke").click()
    expect(guest.get_by_role("alert")).to_contain_text("This cannot be shown")

    client.delete(job.id)
    expect(page.get_by_role("alert")).to_contain_text("This cannot be shown")
    expect(page.get_by_role("link", name="Workbench")).to_have_attribute("href", "/")


def test_the_workbench_link_forgets_a_job_that_its_reader_deletes(page, client):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/jobs/{client.submit(files={'a.py': 'pass'}, wait=120).id}")
    page.get_by_role("button", name="Delete").click()
    expect(page).to_have_url(re.compile("/history"))
    expect(page.get_by_role("link", name="Workbench")).to_have_attribute("href", "/")


def test_a_run_with_fewer_compilations_opens_one_that_it_has(page, client):
    source = (EXAMPLES / "vector_add.py").read_text()
    second = "\nvector_add[(1,)](*[torch.zeros(8, device='npu') for _ in range(3)], 8, BLOCK=8)"
    job = client.submit(files={"a.py": source + second}, wait=120)
    page.goto(f"/jobs/{job.id}/passes?compilation=1&view=split")
    shown_pass(page, 0)
    write(page, source)
    run(page, "passed")
    shown_pass(page, 0)
    assert "view=split" in page.url


def test_a_double_click_or_a_held_key_makes_one_job(page):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.goto("/?example=kernel.py")
    write(page, "pass")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator(".job-header .status")).to_have_text("failed")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.dispatch_event("body", "keydown", {"key": "Enter", "ctrlKey": True, "repeat": True})
    run(page, "failed")
    assert len(posts) == 2


@pytest.mark.parametrize("is_sent", [False, True])
def test_closing_the_tab_asks_only_if_code_is_unsent(page, is_sent):
    page.goto("/?example=kernel.py")
    write(page, "pass")
    if is_sent:
        run(page, "failed")
    page.goto("/history")
    page.get_by_role("link", name="Settings").click()
    with page.expect_event("close" if is_sent else "dialog") as event:
        page.close(run_before_unload=True)
    if not is_sent:
        assert event.value.type == "beforeunload"
        event.value.dismiss()
        expect(page.get_by_role("link", name="Settings")).to_be_visible()


def test_a_finding_stays_on_its_line_through_edits_above_and_below(page, client):
    job = client.submit(files={"a.py": "a = 1\nraise ValueError('here')\nb = 2\n"}, wait=120)
    page.goto(f"/jobs/{job.id}")
    expect(page.locator(".line-message")).to_contain_text("here")
    for key in ("Control+Home", "Control+End"):
        page.get_by_role("textbox", name="Source").press(key)
        paste(page, "# one\n# two\n")
    page.get_by_role("link", name="a.py:2").click()
    expect(page.locator(".cm-line.lit.marked.error")).to_contain_text("raise")
    page.reload()
    expect(page.locator(".cm-line.marked.error")).to_contain_text("raise")


def test_a_finding_in_a_second_file_is_brought_into_view(page, client):
    files = {"main.py": "import helper", "helper.py": "x = 1\n" * 300 + "raise ValueError('deep')\n" + "x = 2\n" * 100}
    page.goto(f"/jobs/{client.submit(files=files, entry='main.py', wait=120).id}")
    expect(page.locator(".line-message")).to_be_in_viewport()
    page.locator(".cm-scroller").evaluate("scroller => scroller.scrollTo(0, 0)")
    page.locator(".files").get_by_role("button", name="main.py").click()
    expect(page.get_by_role("textbox", name="Source")).to_have_text("import helper")
    page.get_by_role("link", name="helper.py:301").click()
    expect(page.locator(".line-message")).to_be_in_viewport()
