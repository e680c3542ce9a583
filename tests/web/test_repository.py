from playwright.sync_api import expect

from tests.web.steps import run, write


def test_a_job_of_thousands_of_files_opens_and_runs_again(page, client):
    files = {f"lib/part{number // 100}/module{number}.py": f"VALUE = {number}\n" for number in range(3000)}
    test = "from lib.part12.module1234 import VALUE\n\ndef test_value():\n    print('value', VALUE)\n"
    files["tests/test_it.py"] = f"{test}\ndef test_other():\n    assert False\n"
    args = ["-k", "not other", "-o", "x='y'"]
    first = client.submit(files=files, entry="tests", runner="pytest", args=args, wait=60)
    assert first.status == "passed"
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"/jobs/{first.id}")
    source, tabs = page.get_by_role("textbox", name="Source"), page.locator(".files .tabs button")
    expect(source).to_contain_text("def test_value")
    page.get_by_label("Open a file").fill("module1234")
    page.keyboard.press("Enter")
    expect(source).to_contain_text("VALUE = 1234")
    expect(tabs).to_have_count(2)
    write(page, "VALUE = 'edited'\n")
    page.get_by_role("button", name="Options").click()
    page.get_by_label("Arguments").fill(page.get_by_label("Arguments").input_value() + " -x")
    second = client.job(run(page, "passed"))
    assert "value edited" in second.stdout
    assert (second.files, second.settings.args) == (first.files, [*args, "-x"])
    assert sum("/artifacts/source" in url for url in requests) < 10

    page.goto(f"/jobs/{second.id}/artifacts?file=source/lib/part29/module2999.py")
    expect(page.get_by_role("heading", name="source/lib/part29/module2999.py")).to_be_visible()
