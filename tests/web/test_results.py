from playwright.sync_api import expect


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


def test_the_tabs_and_the_results_fit_a_narrow_window(page, softmax):
    page.set_viewport_size({"width": 1024, "height": 640})
    page.goto(f"/jobs/{softmax.id}")
    expect(page.get_by_role("link", name="Artifacts")).to_be_in_viewport(ratio=1)
    assert page.locator(".page").evaluate("page => page.scrollWidth == page.clientWidth")
