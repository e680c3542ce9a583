import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.app.harness import TOKEN, running_api
from tests.web.steps import run, write


def test_an_admin_brings_in_a_viewer_makes_them_a_member_elsewhere_and_revokes_them(page, open_page, client):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/settings/users")
    page.get_by_label("Name").fill("no spaces")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("up to 64 letters, digits")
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


def test_rights_change_only_when_asked_and_adding_changes_no_role(page, service):
    with service.http() as http:
        http.post("/users", json={"name": "asked"})
        http.post("/projects", json={"name": "asking"})
        http.put("/projects/asking/members/asked", json={"role": "admin"})
        page.goto("/settings/users")
        button = page.get_by_role("row", name="asked").get_by_role("button", name="Make admin")
        questions = []
        page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
        button.click()
        assert "Make asked a server admin?" in questions[0]
        page.goto("/settings/projects?project=asking")
        page.get_by_label("User").fill("asked")
        page.get_by_role("button", name="Add to the project").click()
        expect(page.get_by_role("alert")).to_contain_text("already in 'asking', with the role admin")
        page.get_by_label("Role of asked").select_option("viewer")  # whose question nobody accepts
        expect(page.get_by_label("Role of asked")).to_have_value("admin")
        assert {"name": "asked", "is_admin": False, "disabled": False} in http.get("/users").json()


def test_a_guest_link_lasts_thirty_days_and_is_revoked_from_its_projects_list(page, open_page, client):
    job = client.submit(files={"a.py": "pass"}, project="linked", name="<i>shared</i>", wait=120)
    page.goto(f"/jobs/{job.id}")
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Make a guest link").click()
    link = page.get_by_label("Guest link", exact=True).input_value()
    expect(page.get_by_label("Expires")).to_have_value("30")
    [share] = client.shares(job.id)
    assert round((share.expires_at - share.created_at) / timedelta(days=1)) == 30
    page.goto("/settings/projects?project=linked")
    page.get_by_role("row", name="<i>shared</i>").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("No job is shared")).to_be_visible()
    guest = open_page()
    guest.goto(link)
    expect(guest.get_by_text("expired or been revoked")).to_be_visible()


@pytest.fixture(scope="module")
def prefixed(tmp_path_factory):
    """A service under a proxy's path, whose worker the test plays."""
    with running_api(tmp_path_factory.mktemp("data"), path_prefix="tools/npubolt/") as api:
        yield api


def test_under_a_prefix_every_request_and_link_keeps_it(browser, prefixed):
    root, requests = f"{prefixed.url}/tools/npubolt", []
    with browser().new_context() as context:
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{root}/#token={TOKEN}")
        job_id = run(page, "queued")
        assert page.url.startswith(f"{root}/jobs/{job_id}")
        assert prefixed.http.get(f"/jobs/{job_id}").json()["url"] == f"{root}/jobs/{job_id}"
        page.get_by_role("link", name="Settings").click()
        page.get_by_role("link", name="Workers").click()
        expect(page.get_by_role("link", name="1 job in the queue")).to_have_attribute("href", re.compile("^/tools/npu"))
        prefixed.claim().finish("passed")
        expect(page.get_by_text("The queue is empty")).to_be_visible()
        page.get_by_role("link", name="API", exact=True).click()
        expect(page.get_by_role("link", name="openapi.json")).to_be_visible()
        page.goto(f"{root}/jobs/{job_id}")
        page.get_by_role("button", name="Share").click()
        page.get_by_role("button", name="Make a guest link").click()
        page.goto(page.get_by_label("Guest link", exact=True).input_value())
        expect(page.locator(".job-header .status")).to_have_text("passed")
        assert [cookie["path"] for cookie in context.cookies()] == ["/tools/npubolt/"]
    assert [url for url in requests if not url.startswith(f"{root}/")] == []
