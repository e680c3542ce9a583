import re

import numpy as np
from playwright.sync_api import expect

from tests.paths import CASES, EXAMPLES
from tests.web.steps import line_of, npy, run, shown_pass, write

EXP_LINE = line_of(EXAMPLES / "softmax.py", "tl.exp(")


def named(client, job, name):
    return next(entry for entry in client.passes(job.id) if entry.name == name and entry.changed)


def test_a_source_line_is_followed_through_the_passes_and_back(page, client, softmax):
    page.goto(f"/jobs/{softmax.id}/passes?view=ir")
    shown_pass(page, 0)
    page.locator(".cm-lineNumbers").get_by_text(str(EXP_LINE), exact=True).click()
    expect(page.locator(".cell.lit", has_text="math.exp")).to_be_visible()
    expect(page.locator(".cell.lit", has_text="tt.store")).to_have_count(0)

    page.keyboard.press("j")
    shown_pass(page, next(entry.index for entry in client.passes(softmax.id)[1:] if entry.changed))
    for stage in ("linalg", "hfusion", "hivm"):
        page.keyboard.press("]")
        shown_pass(page, next(each.index for each in client.passes(softmax.id) if each.stage == stage and each.changed))
    expect(page.locator(".cell.lit", has_text="hivm.hir.vexp")).to_be_visible()

    page.locator(".cell", has_text="hivm.hir.vdiv").click()
    expect(page.locator(".cm-line.lit")).to_contain_text("tl.store(")


def test_a_deep_link_restores_the_view(page, client, softmax):
    entry = named(client, softmax, "convert-hfusion-to-hivm")
    page.goto(f"/jobs/{softmax.id}/passes")
    page.get_by_role("button", name=entry.name).click()
    page.get_by_role("button", name="Side by side").click()
    page.get_by_label("Mask names").uncheck()
    page.locator(".cell.added", has_text="hivm.hir.vexp").click()
    expect(page).to_have_url(re.compile(f"line=softmax.py:{EXP_LINE}"))

    page.reload()
    shown_pass(page, entry.index)
    expect(page.get_by_label("Mask names")).not_to_be_checked()
    expect(page.locator(".as-split .cell.picked")).to_contain_text("hivm.hir.vexp")
    expect(page.locator(".cell.picked")).to_be_in_viewport()
    expect(page.locator(".cm-line.lit")).to_contain_text("tl.exp(")


def test_each_layout_shows_the_lines_of_the_servers_diff(page, client, softmax):
    entry = named(client, softmax, "convert-hfusion-to-hivm")
    page.set_viewport_size({"width": 1366, "height": 6000})
    page.goto(f"/jobs/{softmax.id}/passes?pass={entry.index}")
    shown_pass(page, entry.index)
    for key, mask in (("d", True), ("m", False), ("d", False), ("d", False)):
        page.keyboard.press(key)
        diff = client.diff(softmax.id, 0, entry.index, mask=mask)
        before, after = diff.before.ir.split("\n"), diff.after.ir.split("\n")
        added = [line for change in diff.changes for line in after[change.after_start : change.after_end]]
        removed = [line for change in diff.changes for line in before[change.before_start : change.before_end]]
        expect(page.locator(".added code")).to_have_text(added)
        expect(page.locator(".removed code")).to_have_text([] if page.locator(".as-ir").count() else removed)
    while page.locator(".fold").count():
        page.locator(".fold").first.click()
    expect(page.locator(".cell:not(.removed) code")).to_have_text(after)


def test_search_finds_where_an_op_appears_and_vanishes(page, client, softmax):
    page.goto(f"/jobs/{softmax.id}/passes")
    shown_pass(page, 0)
    page.keyboard.press("/")
    page.keyboard.type("hivm.hir.vexp")
    page.keyboard.press("Enter")
    expect(page.locator(".list button")).to_have_text(
        [re.compile("convert-hfusion-to-hivmappears"), re.compile("convert-hivm-to-stdvanishes")]
    )
    expect(page.locator(".added .found")).to_be_in_viewport()
    page.keyboard.press("j")
    expect(page.locator(".removed .found")).to_be_in_viewport()


def test_starting_from_the_middle_repeats_the_next_pass(page, client, softmax):
    entry = named(client, softmax, "convert-hfusion-to-hivm")
    page.goto(f"/jobs/{softmax.id}/passes?pass={entry.index - 1}")
    page.get_by_role("link", name="Start from here").click()
    expect(page.get_by_label("bishengir-opt")).to_have_value(entry.name)
    page.get_by_label("bishengir-opt").fill(f"{entry.name}, func.func(cse,canonicalize)")
    job = client.job(run(page, "passed"))
    assert job.settings.passes == [entry.name, "func.func(cse,canonicalize)"]
    assert "hivm.hir.vexp" in client.dump(job.id, 0, 1).ir


def test_starting_from_final_hivm_runs_it(page, client):
    original = client.submit(EXAMPLES / "hivm_exp.mlir", wait=120)
    page.goto(f"/jobs/{original.id}/passes")
    page.locator("h3:has-text('Final HIVM') + button").click()
    expect(page.locator(".list [aria-current=true]")).not_to_contain_text("input")
    shown_pass(page, next(entry.index for entry in client.passes(original.id) if entry.stage == "final"))
    page.get_by_role("link", name="Start from here").click()
    expect(page.get_by_role("textbox", name="Source")).to_contain_text("pointer_cast")
    again = run(page, "passed")
    assert client.download(again, "outputs/arg1.npy") == client.download(original.id, "outputs/arg1.npy")


def start_from(page, job, index):
    page.goto(f"/jobs/{job.id}/passes?pass={index}")
    shown_pass(page, index)
    page.get_by_role("link", name="Start from here").click()
    return page.get_by_label("bishengir-opt")


def test_starting_from_a_late_dump_keeps_the_launch_its_files_and_the_options(page, client):
    left = np.arange(3000, dtype="float32")
    files = {"add.py": (EXAMPLES / "vector_add.py").read_text(), "left.npy": npy(left), "golden.npy": npy(left + 1)}
    ones = {"shape": [3000], "dtype": "float32", "fill": "ones"}
    arguments = {"BLOCK": 1024, "length": 3000, "total": {"expect": "golden.npy"}, "right": ones}
    launch = {"grid": [3], "args": arguments | {"left": {"file": "left.npy"}, "multibuffer": False}}
    original = client.submit(files=files, launch=launch, options={"enable-code-motion": False}, wait=120)
    passes = start_from(page, original, named(client, original, "hivm-plan-memory").index)
    expect(page.locator(".pipeline")).to_contain_text("Only these passes will run")
    assert not client.job(run(page, "passed")).launches

    passes.fill("")
    again = client.job(run(page, "passed"))
    assert [(each.grid, each.outputs[0].matches) for each in again.launches] == [((3, 1, 1), True)]
    assert again.settings.options.items() >= {"enable-code-motion": False, "enable-auto-multi-buffer": False}.items()

    start_from(page, again, 0).fill("")
    assert client.job(run(page, "passed")).settings.launch == again.settings.launch


def test_starting_from_a_failed_pass_repeats_its_failure(page, client):
    original = client.submit(CASES / "tile_too_big.py", wait=120)
    expect(start_from(page, original, client.passes(original.id)[-1].index)).to_have_value("hivm-plan-memory")
    assert [finding.kind for finding in client.job(run(page, "failed")).findings] == ["memory-overflow"]


def test_the_passes_of_a_run_line_are_offered(page, client):
    part = "func.func @f(%x: f32) {\n  %unused = arith.addf %x, %x : f32\n  return\n}\n"
    page.goto("/?example=kernel.mlir")
    write(page, f"// RUN: bishengir-opt %s -split-input-file --cse | FileCheck %s\n{part}// -----\n{part}")
    page.get_by_role("button", name="Use the RUN line").click()
    job = run(page, "passed")
    assert [entry.name for entry in client.passes(job)] == ["input", "cse", "cse"]
    assert b"arith.addf" not in client.download(job, "compilations/0/kernel.output.mlir")
