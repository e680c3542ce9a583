from playwright.sync_api import expect

from tests.paths import CASES, EXAMPLES
from tests.web.steps import line_of, paste, run, shown_pass, write

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"


def test_an_example_runs_with_an_option_and_its_job_opens_to_be_changed(page, client):
    page.goto("/?example=gemm.py")
    page.get_by_role("button", name="Examples").click()
    listed = page.locator("#examples code").all_inner_texts()
    assert {path.name for path in EXAMPLES.glob("*.*")} <= set(listed)
    faults = page.locator("#examples").get_by_role("region", name="Faults").locator("code").all_inner_texts()
    assert set(faults) == {path.name for path in EXAMPLES.glob("faults/*.*")}
    page.locator("#examples").get_by_role("link", name="vector_add.py").click()
    expect(page.get_by_role("textbox", name="Source")).to_contain_text("def vector_add")
    page.get_by_role("button", name="Options").click()
    page.get_by_label("enable-auto-multi-buffer", exact=True).select_option("false")
    first = run(page, "passed")
    expect(page.get_by_role("region", name="Output")).to_contain_text("all 250,000 sums are right")
    expect(page.get_by_role("region", name="Launches")).to_contain_text("vector_add")

    page.reload()
    source = (EXAMPLES / "vector_add.py").read_text()
    write(page, source.replace("are right", "were checked"))
    page.reload()
    expect(page.get_by_role("button", name="Revert")).to_be_visible()
    second = client.job(run(page, "passed"))
    assert "were checked" in second.stdout
    assert second.settings.options == {"enable-auto-multi-buffer": False}
    page.go_back()
    expect(page.get_by_role("textbox", name="Source")).to_contain_text("are right")
    assert first in page.url


def test_a_compile_error_stands_on_its_line_and_follows_edits(page):
    page.goto("/?example=kernel.mlir")
    write(page, "func.func @f(%x: f32) -> f32 {\n  %y = arith.addf %x, %missing : f32\n  return %y : f32\n}\n")
    run(page, "failed")
    expect(page.locator(".finding")).to_contain_text("compile-error")
    expect(page.locator(".finding").get_by_role("link", name="kernel.mlir:2")).to_be_visible()
    expect(page.locator(".line-message")).to_contain_text("undeclared SSA value")
    page.keyboard.press("Control+Home")
    paste(page, "// one\n// two\n")
    expect(page.locator(".cm-line.marked.error")).to_contain_text("%missing")


def test_a_dropped_file_replaces_the_example_and_its_failing_pass_is_marked(page, client):
    case = CASES / "tile_too_big.py"
    page.goto("/")
    expect(page.get_by_role("textbox", name="Source")).to_be_visible()
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], '大 tile.py')); return data }",
        "\ufeff" + case.read_text().replace("\n", "\r\n"),
    )
    page.dispatch_event(".cm-content", "drop", {"dataTransfer": dropped})
    expect(page.locator(".files .tabs button")).to_have_text(["大 tile.py"])
    job_id = run(page, "failed")
    assert client.download(job_id, "source/大 tile.py") == case.read_bytes()
    page.get_by_role("link", name=f"大 tile.py:{line_of(case, '# finding')}").click()
    expect(page.locator(".cm-line.lit")).to_contain_text("# finding")

    page.get_by_role("link", name="Last pass").click()
    shown_pass(page, client.passes(job_id)[-1].index)
    expect(page.locator(".list [aria-current=true]")).to_contain_text("hivm-plan-memoryfailed")
    expect(page.get_by_role("heading", name="HIVM retry 1")).to_be_attached()


def test_output_streams_from_a_job_of_several_files_until_it_is_cancelled(page):
    page.goto("/?example=kernel.py")
    write(page, "import time, words\nprint(words.FIRST, flush=True)\ntime.sleep(100)\n")
    page.get_by_role("button", name="New file").click()
    page.get_by_label("File name").fill("words.py")
    page.keyboard.press("Enter")
    write(page, "FIRST = 'so far, so good'")
    run(page, "running")
    expect(page.get_by_role("region", name="Output")).to_contain_text("so far, so good")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".job-header .status")).to_have_text("cancelled")
    expect(page.get_by_role("region", name="Output")).to_contain_text("so far, so good")


def test_a_refused_job_says_why_and_loses_nothing(page):
    page.goto("/?example=kernel.py")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert")).to_contain_text("'kernel.py' is empty")
    write(page, "print('mine')")
    page.get_by_role("button", name="Options").click()
    page.get_by_label("Launch").fill("{grid: 4}")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert")).to_contain_text("Launch: ")
    expect(page.get_by_role("textbox", name="Source")).to_have_text("print('mine')")


def test_running_again_keeps_a_launchs_numbers_exactly(page, client):
    arguments = {"scale": 1.0, "seed": 2**63 - 1, "bias": None, "n": 1}
    job = client.submit(files={"a.py": "pass"}, launch={"args": arguments})
    page.goto(f"/jobs/{job.id}")
    page.get_by_role("button", name="Options").click()
    field = page.get_by_role("textbox", name="Launch")
    field.fill(field.input_value().replace('"n":1', '"n":2.0'))
    page.reload()
    again = client.job(run(page, "failed"))
    assert repr(again.settings.launch.args) == repr(arguments | {"n": 2.0})


def test_markup_stays_text(page, client):
    module = (EXAMPLES / "hivm_exp.mlir").read_text().replace("@exponential", f'@"{MARKUP}"')
    kernel = client.submit(files={f"{MARKUP}.mlir": module}, passes=["cse"], labels={"note": MARKUP}, wait=120)
    script = client.submit(files={"a.py": f"print({MARKUP!r})\nraise ValueError({MARKUP!r})"}, name=MARKUP, wait=120)
    places = {
        f"/jobs/{kernel.id}": ["h1", ".files", "[aria-label=Compilations]", "[aria-label=Labels]", ".cm-content"],
        f"/jobs/{kernel.id}/passes": [".code"],
        f"/jobs/{kernel.id}/artifacts": [".list"],
        f"/jobs/{script.id}": ["h1", ".output", ".finding", ".line-message"],
        f"/compare/{kernel.id}/{script.id}": ["header.bar", "[aria-label=Results]"],
        "/history": ["table"],
    }
    for path, selectors in places.items():
        page.goto(path)
        for selector in selectors:
            expect(page.locator(selector)).to_contain_text(MARKUP)
        expect(page.locator("img[src]")).to_have_count(0)
