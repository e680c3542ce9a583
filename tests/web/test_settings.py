import re

from playwright.sync_api import expect

from tests.web.steps import run, write


def test_an_admin_brings_in_a_viewer_makes_them_a_member_elsewhere_and_revokes_them(page, open_page, client):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/settings/users")
    page.get_by_label("Name").fill("no spaces")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("name")
    page.get_by_label("Name").fill("reader")
    page.keyboard.press("Enter")
    page.get_by_role("row", name="reader").get_by_role("link", name="Tokens").click()
    page.get_by_label("What it is for").fill("<b>laptop</b>")
    page.keyboard.press("Enter")
    sign_in = page.get_by_label("Sign-in link").input_value()
    page.keyboard.press("Escape")

    def add_project(name, role):
        page.get_by_role("link", name="Projects").click()
        page.get_by_label("Name").fill(name)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name=f"People of {name}")).to_be_visible()
        page.get_by_label("User").fill("reader")
        page.locator("select[name=role]").select_option(role)
        page.get_by_role("button", name="Add to the project").click()
        expect(page.get_by_label("Role of reader")).to_have_value(role)

    add_project("watched", "viewer")
    job = client.submit(files={"a.py": "pass"}, project="watched", wait=120)
    reader = open_page()
    reader.goto(sign_in)
    expect(reader.get_by_role("heading", name="You may read jobs, but not run them")).to_be_visible()
    reader.get_by_role("link", name="Settings").click()
    expect(reader.get_by_label("Settings").get_by_role("link")).to_have_text(["Tokens", "Projects"])
    expect(reader.get_by_role("cell", name="<b>laptop</b>")).to_be_visible()
    changes = reader.get_by_role("button", name=re.compile("Run|Delete|Rename|Pin|Upload|guest"))
    reader.get_by_role("link", name="History").click()
    expect(reader.locator(".job-name")).to_have_text(["a.py"])
    expect(changes).to_have_count(0)
    reader.locator(".job-name").click()
    reader.get_by_role("button", name="Share").click()
    expect(changes).to_have_count(0)

    add_project("own", "member")
    reader.goto(f"/jobs/{job.id}")
    write(reader, "print(1)")
    assert client.job(run(reader, "failed")).project == "own"
    expect(reader.get_by_role("button", name="Delete")).to_be_visible()

    page.get_by_role("link", name="Workers").click()
    expect(page.locator(".status")).to_have_text("ready")
    page.goto("/settings/tokens?user=reader")
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("reader has no tokens")).to_be_visible()
    reader.reload()
    expect(reader.get_by_role("button", name="Sign in")).to_be_visible()
