import pytest
from playwright.sync_api import expect

from tests.web.steps import run


def test_a_chosen_executor_runs_the_job_and_is_kept_for_the_next(page, client):
    page.goto("/?example=scale_and_shift.mlir")
    page.get_by_role("button", name="Options").click()
    executor = page.get_by_label("Executor")
    expect(executor.get_by_role("option")).to_have_text(["simulator", "reference interpreter"])
    executor.select_option("reference")
    assert client.job(run(page, "passed")).settings.executor == "reference"
    expect(page.locator(".job-header")).to_contain_text("reference interpreter")

    page.reload()
    page.get_by_role("button", name="Options 1").click()
    page.get_by_label("Target").select_option("Ascend910B3")
    expect(executor).to_have_value("reference")


def test_an_executor_that_was_not_chosen_follows_the_target(page, softmax):
    page.goto(f"/jobs/{softmax.id}")
    options = page.get_by_role("button", name="Options")
    options.click()
    expect(page.get_by_label("Executor")).to_have_value("simulator")
    for target, executor in (("Ascend950PR_9599", "reference"), ("Ascend910B3", "simulator")):
        page.get_by_label("Target").select_option(target)
        expect(page.get_by_label("Executor")).to_have_value(executor)
        expect(options).to_have_text("Options")


def test_the_entry_follows_its_file_through_a_rename(page, softmax):
    page.goto(f"/jobs/{softmax.id}")
    page.get_by_role("button", name="Options").click()
    page.get_by_role("button", name="Rename this file").click()
    page.get_by_label("File name").fill("rows.py")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Entry")).to_have_value("rows.py")


@pytest.mark.parametrize(
    ("label", "good", "bad"),
    [("Launch", '{"grid": [1]}', '{"grid": [2],}'), ("Labels", "a=1", "a=1\nb"), ("Environment", "A=1", "A=1\nA=2")],
)
def test_a_field_with_a_typo_stops_the_run_until_it_is_put_right(page, label, good, bad):
    page.goto("/?example=hivm_exp.mlir")
    options, field = page.get_by_role("button", name="Options"), page.get_by_role("textbox", name=label)
    options.click()
    field.press_sequentially(good)
    field.fill(bad)
    options.click()
    for _ in range(2):
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text(f"{label}: ")
        expect(field).to_have_value(bad)
        page.reload()
    options.click()
    field.fill(good)
    run(page, "passed")
