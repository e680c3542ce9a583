import re

import pytest
from playwright.sync_api import expect

from tests.paths import EXAMPLES

VARIED = "the compiler itself varied"


@pytest.fixture(scope="module")
def other(client):
    source = (EXAMPLES / "softmax.py").read_text() + "print('one more line')\n"
    options = {"enable-auto-multi-buffer": False}
    return client.submit(files={"softmax.py": source}, options=options, name="single buffers", wait=120)


def test_two_jobs_are_compared_down_to_the_first_pass_that_differs(page, softmax, other):
    page.goto(f"/jobs/{softmax.id}")
    page.get_by_role("link", name="Compare").click()
    page.get_by_label("Compare single buffers").click()
    expect(page).to_have_url(re.compile(f"/compare/{softmax.id}/{other.id}"))
    expect(page.get_by_role("row", name="--enable-auto-multi-buffer true false")).to_be_visible()
    expect(page.get_by_role("region", name="Results")).to_contain_text("one more line")

    page.get_by_role("link", name="hivm-mark-multi-buffer").click()
    expect(page.locator(".removed").first).to_contain_text("multi_buffer")
    page.keyboard.press("k")
    expect(page.locator(".added code")).to_have_text(["print('one more line')"])


def test_the_compiler_is_said_to_vary_only_if_equal_inputs_gave_different_ir(page, client, softmax, other):
    verdict = page.get_by_role("region", name="Passes")
    for job, outcome in ((softmax, "the same after every pass"), (other, "first differs")):
        page.goto(f"/compare/{softmax.id}/{job.id}")
        expect(verdict).to_contain_text(outcome)
        expect(verdict).not_to_contain_text(VARIED)

    # The compiler varies by chance, so a real divergence is passed off as one of equal inputs.
    divergence = client.divergence(other.id, 0, against=softmax.id).model_dump() | {"same_inputs": True}
    page.route(re.compile("/divergence"), lambda route: route.fulfill(json=divergence))
    page.reload()
    expect(verdict).to_contain_text(VARIED)


def test_the_older_job_is_before_whichever_is_chosen_first(page, softmax, other):
    page.goto(f"/jobs/{other.id}")
    page.get_by_role("link", name="Compare").click()
    page.get_by_label("Search names").fill(softmax.id)
    expect(page.locator(".job-name")).to_have_count(1)
    page.get_by_label("Compare softmax.py").click()
    expect(page).to_have_url(re.compile(f"/compare/{softmax.id}/{other.id}"))
    before, after = (job.launches[0].estimated_us for job in (softmax, other))
    expect(page.get_by_role("region", name="Estimated time")).to_contain_text(f"{abs(after / before - 1):.1%}")
    expect(page.locator(".side").first).to_contain_text("Beforesoftmax.py")
