from playwright.sync_api import expect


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
