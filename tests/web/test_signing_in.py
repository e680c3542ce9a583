import re

import pytest
from playwright.sync_api import expect

from tests.web.steps import run, shown_pass, write


def test_a_token_signs_in_on_the_page_that_was_asked_for(open_page, service):
    page = open_page()
    page.goto("/history?status=passed")
    page.get_by_label("Token").fill("wrong 令牌")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("That token is wrong")

    page.get_by_label("Token").fill(f" {service.token} ")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Status")).to_have_value("passed")
    assert service.token not in page.evaluate("document.cookie + JSON.stringify([localStorage, sessionStorage])")

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert page.request.get("/api/v1/jobs").status == 401


def test_the_printed_link_signs_in_and_leaves_the_address(open_page, service):
    page = open_page()
    page.goto(f"/reference#token={service.token}")
    expect(page.get_by_role("heading", name="POST /api/v1/jobs")).to_be_visible()
    assert page.url == f"{service.url}/reference"
    page.get_by_role("button", name="Diff Pass").click()
    page.reload()
    expect(page.locator(".reference")).to_contain_text("against_compilation")


def test_a_guest_link_opens_one_view_to_read_until_it_is_revoked(page, open_page, softmax):
    page.goto(f"/jobs/{softmax.id}/passes?pass=1")
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Make a guest link").click()
    link = page.get_by_label("Guest link").input_value()

    guest = open_page()
    guest.goto(link)
    shown_pass(guest, 1)
    expect(guest.get_by_role("textbox", name="Source")).to_contain_text("def softmax")
    expect(guest.get_by_role("button", name=re.compile("Run|Delete|Share"))).to_have_count(0)
    guest.get_by_role("link", name="Artifacts").click()
    guest.reload()
    expect(guest.locator(".code")).to_contain_text("module")

    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_label("Guest link")).to_have_count(0)
    guest.reload()
    expect(guest.get_by_role("alert")).to_contain_text("This cannot be shown")


def test_what_another_program_stored_for_this_address_does_no_harm(open_page):
    page = open_page()
    page.add_init_script("localStorage.setItem('theme', 'dark')")
    page.goto("/")
    expect(page.get_by_label("Token")).to_be_visible()


def new_token(service, person):
    with service.http() as http:
        http.post("/users", json={"name": person})
        http.post("/projects", json={"name": f"of-{person}"})
        http.put(f"/projects/of-{person}/members/{person}", json={"role": "member"}).raise_for_status()
        return http.post("/tokens", json={"name": "test", "user": person}).raise_for_status().json()


def lose_access_while_editing(open_page, service, person):
    """Returns the page at its sign-in form, with edits to a job and to an example."""
    token, page = new_token(service, person), open_page()
    page.goto(f"/?example=kernel.py#token={token['secret']}")
    write(page, "print('sent secret')")
    job = run(page, "failed")
    write(page, "print('edited secret')")
    page.get_by_role("link", name="npubolt").click()
    expect(page.get_by_role("textbox", name="Source")).to_contain_text("vector_add")
    write(page, "print('example secret')")
    page.go_back()
    expect(page.get_by_role("textbox", name="Source")).to_contain_text("edited secret")
    with service.http() as http:
        http.delete(f"/tokens/{token['id']}").raise_for_status()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_label("Token")).to_be_visible()
    return page, job


@pytest.mark.parametrize("reloads", [False, True])
def test_the_next_person_at_a_tab_sees_nothing_of_the_last_ones(open_page, service, reloads):
    page, job = lose_access_while_editing(open_page, service, f"leaver{reloads:d}")
    if reloads:
        page.reload()
    page.get_by_label("Token").fill(new_token(service, f"next{reloads:d}")["secret"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("This cannot be shown")
    assert job in page.url and "secret" not in page.content()
    page.get_by_role("link", name="Workbench").click()
    expect(page.get_by_role("textbox", name="Source")).to_contain_text("vector_add")
    assert "secret" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_whoever_signs_in_again_finds_their_edits(open_page, service):
    page, _ = lose_access_while_editing(open_page, service, "returner")
    page.get_by_label("Token").fill(new_token(service, "returner")["secret"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="Source")).to_contain_text("edited secret")


def test_a_tab_notices_that_another_has_signed_someone_else_in(page, service):
    page.goto("/")
    write(page, "print('secret')")
    page.request.post("/api/v1/session", headers={"Authorization": f"Bearer {new_token(service, 'other')['secret']}"})
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator(".top-bar")).to_contain_text("other")
    expect(page.get_by_role("textbox", name="Source")).to_contain_text("vector_add")
