import re

import pytest
from playwright.sync_api import expect

KERNEL = """import torch, torch_npu, triton, triton.language as tl

@triton.autotune([triton.Config({"BLOCK": size}) for size in (512, 4096)], key=[])
@triton.jit
def plotted(x_ptr, out_ptr, BLOCK: tl.constexpr):
    for start in range(0, 16384, BLOCK):
        i = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + i)
        y = tl.exp(x)
        tl.store(out_ptr + i, y)

x = torch.ones(16384, device="npu")
plotted[(1,)](x, torch.empty_like(x))
"""
LOAD_LINE, EXP_LINE = 8, 9


@pytest.fixture(scope="module")
def tuned(client):
    return client.submit(files={"plotted.py": KERNEL}, labels={"commit": "1111111111"}, wait=120)


def profile_of(client, job):
    return client.profile(job.id, job.launches[-1].profile)


def test_a_profile_shows_pipes_heat_and_trials_and_its_timeline_leads_to_source_and_ir(page, client, tuned):
    profile = profile_of(client, tuned)
    page.goto(f"/jobs/{tuned.id}/profile")
    expect(page.locator(".profile h2").first).to_have_text(
        f"{profile.estimated_us:.3g} µs estimated for {tuned.target}"
    )
    expect(page.get_by_role("row", name="aiv_vec vector unit")).to_contain_text(f"{profile.pipes['aiv_vec']:.0%}")
    expect(page.get_by_role("img", name="Roofline")).to_be_visible()
    expect(page.locator(".line-figure")).to_have_count(sum(line.cycles > 0 for line in profile.lines))
    page.get_by_role("button", name="Autotune").click()
    expect(page.locator(".trials td:first-child")).to_have_text(["BLOCK=4096 chosen", "BLOCK=512"])

    timeline = client.timeline(tuned.id, tuned.launches[-1].profile)
    [track] = [track for track in timeline.tracks if track.pipe == "aiv_mte2"]
    spans = zip(track.starts, track.lengths, track.instructions, strict=True)
    start, length = [(start, length) for start, length, row in spans if profile.instructions[row].bytes][1]
    page.goto(f"/jobs/{tuned.id}/profile?view=timeline&cycles={start - 2 * length}-{start + 2 * length}")
    expect(page.locator(".axis small").nth(2)).to_be_attached()
    canvas, label = page.locator("canvas").bounding_box(), page.get_by_text("aiv_mte2", exact=True).bounding_box()
    page.mouse.click(canvas["x"] + canvas["width"] * 5 / 8, label["y"] + label["height"] / 2)
    expect(page.locator(".readout")).to_contain_text(f"plotted.py:{LOAD_LINE} · {length:,} cycles from cycle {start:,}")
    expect(page.locator(".cm-line.lit")).to_contain_text("tl.load")
    expect(page.locator(".cell.lit")).to_contain_text(["load_gm_to_ubuf"])
    page.keyboard.press("=")
    expect(page).to_have_url(re.compile(f"cycles={start - length}-{start + length}"))


def test_a_trend_leads_to_the_lines_that_became_slower_though_they_moved(page, client, tuned):
    source = "# Every line has moved.\n" + KERNEL.replace("tl.exp(x)", "tl.log(tl.exp(x) + 1)").replace("512, ", "")
    slower = client.submit(files={"plotted.py": source.replace("4096)", "4096,)")}, labels={"commit": "2222"}, wait=120)
    page.goto(f"/jobs/{slower.id}/profile")
    page.get_by_role("link", name="Trend").click()
    times = [job.launches[-1].estimated_us for job in (tuned, slower)]
    expect(page.locator(".trend g[text-anchor] text")).to_have_text(
        [f"{times[0]:.3g}", "11111111", f"{times[1]:.3g}", "2222"]
    )

    page.locator(".trend .curve + line").click(force=True)
    expect(page.get_by_role("region", name="Estimated time")).to_contain_text(f"{times[1] / times[0] - 1:+.1%}")
    before, after = (
        next(each.cycles for each in profile_of(client, job).lines if each.line == line)
        for job, line in ((tuned, EXP_LINE), (slower, EXP_LINE + 1))
    )
    row = page.get_by_role("region", name="Estimated cycles by line").locator("tbody tr").first
    expect(row.locator("td")).to_have_text(
        [f"plotted.py:{EXP_LINE + 1}", "y = tl.log(tl.exp(x) + 1)", f"{before:,}", f"{after:,}", f"+{after - before:,}"]
    )


def test_a_trend_has_only_new_runs_of_the_launch_that_was_asked_for(page, client):
    def submit(length, **settings):
        source = KERNEL.replace("plotted", "followed").replace("ones(16384", f"ones({length}")
        return client.submit(files={"followed.py": source}, wait=120, **settings)

    old = submit(16384)
    client.inquire(old.id, record={}, wait=120)
    submit(16384, labels={"recompiles": old.id})
    submit(20000)
    page.goto(f"/jobs/{old.id}/profile")
    page.get_by_role("link", name="Trend").click()
    points = page.locator(".trend a:has(circle)")
    expect(points).to_have_count(1)
    expect(points).to_have_attribute("href", re.compile(old.id))

    page.goto(f"{page.url}&jobs=2")
    trend = page.get_by_role("region", name="Trend")
    expect(trend).to_contain_text("No job listed below has an estimate for followed(float32[16384]")
    expect(points).to_have_count(0)
    trend.get_by_role("button", name="Show older jobs").click()
    expect(points).to_have_attribute("href", re.compile(old.id))


def test_trials_have_their_configuration_on_every_tab(page, tuned):
    for tab, place in {
        "": page.locator(".launches tbody tr"),
        "?": page.locator(".compilations tbody tr"),
        "/accuracy": page.get_by_label("Launch", exact=True).locator("option"),
        "/artifacts": page.locator(".list h3"),
    }.items():
        page.goto(f"/jobs/{tuned.id}{tab}")
        expect(place).to_contain_text(["BLOCK=512", "BLOCK=4096"])
    page.goto(f"/jobs/{tuned.id}/profile?launch=0")
    expect(page.get_by_label("Launch", exact=True).locator("option:checked")).to_contain_text("trial [BLOCK=512")


def test_trials_that_are_only_compiled_have_their_options_and_say_whether_they_compiled(page, client):
    configs = '[triton.Config({"BLOCK": size}, multibuffer=False) for size in (512, 65536)]'
    source = re.sub(r"\[triton.Config.*?\]", configs, KERNEL)
    page.goto(f"/jobs/{client.submit(files={'plotted.py': source}, compile_only=True, wait=120).id}/profile")
    expect(page.locator(".trials td:nth-child(3)")).to_have_text(["compiled", "did not compile"])
    expect(page.locator(".trials td:first-child").last).to_have_text("BLOCK=65536, multibuffer=false")
