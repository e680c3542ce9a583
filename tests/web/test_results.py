import numpy
from playwright.sync_api import expect

from tests.service.test_verdict import SUITE


def test_a_compilation_says_that_its_binary_is_not_for_an_npu_and_why(page, softmax):
    page.goto(f"/jobs/{softmax.id}")
    compilations = page.get_by_role("region", name="Compilations")
    expect(compilations).to_contain_text("simulator only")
    compilations.get_by_role("button", name="Why?").click()
    expect(compilations).to_contain_text(softmax.compilations[0].binary_note.replace("`", ""))
    expect(page.get_by_role("region", name="Launches")).not_to_contain_text("Measured")


def test_a_long_list_of_tests_starts_with_the_failure_and_grows_on_request(page, client):
    suite = "import pytest\n@pytest.mark.parametrize('n', range(20))\ndef test_n(n):\n    assert n != 17\n"
    page.goto(f"/jobs/{client.submit(files={'test_a.py': suite}, wait=120).id}")
    rows = page.get_by_role("region", name="Tests").get_by_role("row")
    expect(rows).to_have_count(12)
    expect(rows.first).to_contain_text("failedtest_a.py::test_n[17]")
    page.get_by_role("button", name="Show more (8 left)").click()
    expect(rows).to_have_count(20)


def test_a_test_with_a_race_is_red_by_its_name_unless_races_are_ignored(page, client):
    def show(**settings):
        job = client.submit(files={"test_fill.py": SUITE}, select="not wrong", wait=120, **settings)
        page.goto(f"/jobs/{job.id}")

    rows = page.get_by_role("region", name="Tests").get_by_role("row")
    race = page.locator(".finding").filter(has=page.get_by_text("race", exact=True))
    show()
    expect(rows.locator(".status")).to_have_text(["failed", "passed", "passed"])
    expect(rows.first).to_contain_text("test_fill.py::test_guilty")
    expect(race).to_have_class("finding error")
    show(ignore=["race"])
    expect(rows.locator(".status")).to_have_text(["passed"] * 3)
    expect(race).to_contain_text("ignored")
    expect(race).to_have_class("finding warning")


def test_a_job_shows_the_versions_of_its_packages(page, client):
    page.goto(f"/jobs/{client.submit(files={'a.py': 'import numpy'}, requirements=['numpy'], wait=120).id}")
    expect(page.get_by_role("region", name="Packages")).to_contain_text(f"numpy=={numpy.__version__}")
