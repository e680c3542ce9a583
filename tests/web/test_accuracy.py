"""From a failed job to the line that loses precision, and to the pass that changes a result."""

import re

from playwright.sync_api import expect

from tests.paths import FAULTS
from tests.web.steps import line_of, shown_pass


def test_a_failed_job_offers_accuracy_which_names_the_line(page, client):
    job = client.submit(FAULTS / "long_sum.py", wait=120)
    page.goto(f"/jobs/{job.id}")
    page.get_by_role("button", name="Check accuracy").click()
    line = line_of(FAULTS / "long_sum.py", "partial +=")
    verdict = page.get_by_role("region", name="Verdict").get_by_role("heading")
    expect(verdict).to_have_text(f"lost to precision at long_sum.py:{line}")
    assert job.id not in page.url
    worst = page.get_by_role("table", name="The worst elements of out").get_by_role("row").nth(1)
    expect(worst).to_contain_text(re.compile(r"out\[\d+\]20482048"))
    page.get_by_role("img", name="The largest error in each part").hover(position={"x": 1, "y": 1})
    expect(page.get_by_text(re.compile(r"Row 0, column 0.3: up to \d+ ULPs"))).to_be_visible()

    page.get_by_label("rtol").fill("0.1")
    page.get_by_role("button", name="Check again").click()
    expect(verdict).to_have_text("within rounding")


def test_a_launchs_bisection_is_marked_in_the_pass_list(page, client):
    job = client.submit(FAULTS / "high_product.py", wait=120)
    page.goto(f"/jobs/{job.id}")
    page.get_by_role("button", name="Bisect", exact=True).click()
    page.get_by_role("link", name="Show its diff").click()
    culprit = page.get_by_role("navigation", name="Passes").get_by_role("button").filter(has_text="departs")
    expect(culprit).to_contain_text("triton-to-linalg")
    expect(culprit).to_have_attribute("aria-current", "true")
    shown_pass(page, culprit.locator(".index").inner_text())
    expect(page.get_by_role("heading", name="23 elements of out changed")).to_be_visible()


def test_the_tab_checks_every_launch_and_says_when_it_has_not(page, client):
    job = client.submit(FAULTS / "long_sum.py", wait=120)
    verdict = page.get_by_role("region", name="Verdict").get_by_role("heading")
    page.goto(f"/jobs/{job.id}/accuracy")
    page.get_by_role("button", name="Check accuracy").click()
    expect(verdict).to_contain_text("lost to precision")
    page.get_by_label("Launch", exact=True).select_option("0")
    expect(page.get_by_role("link", name="Launch 1 is lost to precision.")).to_be_visible()

    page.goto(f"/jobs/{job.id}/accuracy")
    page.get_by_role("button", name="Check launch 0").click()
    expect(verdict).to_have_text("within rounding")
    expect(page.get_by_text("Only launch 0 was examined, of 2 launches.")).to_be_visible()
    page.get_by_role("link", name="Accuracy of every launch").click()
    expect(verdict).to_contain_text("lost to precision")
