import re

import numpy as np
from playwright.sync_api import expect

from tests.debugger.steps import submit_softmax
from tests.paths import EXAMPLES


def shown_values(page):
    expect(page.locator(".debugger[aria-busy=false] .tile[aria-busy=false]")).to_be_visible()
    return np.array(page.locator(".tile tbody td").all_inner_texts(), np.float32)


def test_stop_after_the_exponential_and_step_back(page, client):
    scores = np.random.default_rng(0).normal(size=(8, 100)).astype(np.float32)
    shifted = scores[1] - scores[1].max()
    page.goto(f"/jobs/{submit_softmax(client, scores).id}/debugger")
    page.get_by_label("Break at").fill("VEXP")
    page.keyboard.press("Enter")
    expect(page.locator(".breakpoints")).to_contain_text("4 hits")
    page.get_by_role("button", name="Continue", exact=True).click()
    expect(page.locator(".instruction strong")).to_have_text("VEXP.f32")
    expect(page.locator(".cm-line.lit")).to_contain_text("powers = tl.exp")
    np.testing.assert_allclose(shown_values(page)[:100], np.exp(shifted), 1e-6)
    expect(page.locator(".tile td.changed")).to_have_count(128)

    page.keyboard.press("k")
    expect(page.locator(".instruction strong")).to_have_text("MOVEMASK")
    np.testing.assert_equal(shown_values(page)[:100], shifted)
    page.keyboard.type("II")
    expect(page.locator(".cm-line.lit")).to_contain_text("return values - top")
    page.get_by_role("button", name="values", exact=True).click()
    expect(page).to_have_url(re.compile("print=values"))
    page.reload()
    np.testing.assert_equal(shown_values(page), scores[1])


def test_a_race_leads_to_its_instruction(page, client):
    job = client.submit(EXAMPLES / "faults" / "race.py", wait=120)
    page.goto(f"/jobs/{job.id}")
    page.locator(".finding").get_by_role("link", name="Debug").first.click()
    page.get_by_role("button", name="Record").click()
    expect(page.locator(".stop .banner")).to_contain_text(job.findings[0].message)
    expect(page.locator(".debugger")).to_have_attribute("data-step", str(job.findings[0].step))
    expect(page.locator(".instruction")).to_contain_text("LOAD.GM.b32")
    expect(page.locator(".cm-line.lit")).to_contain_text("# finding: race")

    page.goto(f"/jobs/{job.id}/debugger")
    program = job.findings[0].program
    page.get_by_role("link", name=f"Recording of launch 0, program {program}").click()
    expect(page.locator(".debugger")).to_have_attribute("data-step", str(job.findings[0].step))
    page.get_by_role("link", name="Original job").click()
    expect(page.get_by_role("region", name="Linked jobs")).to_contain_text("Recording of launch 0")
