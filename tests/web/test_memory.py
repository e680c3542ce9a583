import itertools
import re

import pytest
from playwright.sync_api import expect

from npubolt.memory import MemoryPlan
from tests.paths import EXAMPLES


def plan_of(client, job):
    return MemoryPlan.model_validate_json(client.download(job.id, "compilations/0/memory.json"))


def overlap(a, b, start, size):
    return min(a[start] + a[size], b[start] + b[size]) - max(a[start], b[start])


def test_an_overflow_is_drawn_to_scale_and_leads_to_its_source_and_ir(page, client):
    job = client.submit(EXAMPLES / "faults" / "memory_overflow.py", wait=120)
    [space] = plan_of(client, job).spaces
    page.goto(f"/jobs/{job.id}")
    assert page.locator(".finding pre").inner_text().split("\n") == job.findings[0].message.split("\n")[1:]
    page.locator(".finding").get_by_role("link", name="Memory", exact=True).click()
    expect(page.get_by_label("Memories")).to_contain_text("512 KiB of 192 KiB 320 KiB over")
    # The line has five buffers of 256 KiB, but only two at a time.
    expect(page.locator(".line-figure")).to_have_text(["512 KiB"])

    plot, beyond = page.locator(".plot").bounding_box(), page.locator(".beyond").bounding_box()
    pixels_a_byte = (plot["height"] - beyond["height"]) / space.capacity
    for box, buffer in zip(page.locator(".buffer").all(), space.buffers, strict=True):
        drawn = box.bounding_box()
        above_zero = plot["y"] + plot["height"] - drawn["y"]
        assert above_zero == pytest.approx((buffer.offsets[0] + buffer.size) * pixels_a_byte, abs=2)

    last = space.buffers[-1]
    page.locator(".buffer").last.click()
    page.keyboard.press("d")
    expect(page.locator(".cm-line.lit")).to_contain_text("tl.store")
    expect(page.locator(".cell.picked").first).to_contain_text(last.name)
    expect(page.locator(".cell.picked")).to_have_count(last.last - last.first + 1)


def test_buffers_that_the_compiler_did_not_place_are_stacked_and_said_to_be(page, client, softmax):
    plan = plan_of(client, softmax)
    for buffer in plan.spaces[0].buffers:
        buffer.offsets = []
    page.route(re.compile("/compilations/0/memory$"), lambda route: route.fulfill(json=plan.model_dump()))
    page.goto(f"/jobs/{softmax.id}/memory")
    expect(page.locator(".banner")).to_contain_text("only stacked")
    expect(page.locator(".buffer")).to_have_count(sum(buffer.copies for buffer in plan.spaces[0].buffers))
    boxes = [box.bounding_box() for box in page.locator(".buffer").all()]
    # Two pixels is the least that a box is drawn.
    for a, b in itertools.combinations(boxes, 2):
        assert min(overlap(a, b, "x", "width"), overlap(a, b, "y", "height")) <= 2


OVERFLOWS = """import torch, torch_npu, triton, triton.language as tl

@triton.jit
def grow(x, N: tl.constexpr):
    tl.store(x + tl.arange(0, N), tl.exp(tl.load(x + tl.arange(0, N))))

x = torch.ones(2**18, device="npu")
try:
    grow[(1,)](x, 2**18)
except Exception:
    grow[(1,)](x, 2**16)
"""


def test_an_overflow_leads_to_its_own_compilation(page, client):
    job = client.submit(files={"grow.py": OVERFLOWS}, wait=120)
    assert [compilation.succeeded for compilation in job.compilations] == [False, False]
    page.goto(f"/jobs/{job.id}")
    links = page.locator(".finding").last.get_by_role("link")
    expect(links.filter(has_text="Last pass")).to_have_attribute("href", re.compile("compilation=1"))
    links.filter(has_text="Memory").click()
    expect(page.get_by_label("Memories")).to_contain_text("256 KiB of 192 KiB")

    # In a job from before findings named their compilation, no link is better than a guess.
    stored = job.model_dump(mode="json")
    stored["findings"] = [finding | {"compilation": None} for finding in stored["findings"]]
    page.route(f"**/api/v1/jobs/{job.id}", lambda route: route.fulfill(json=stored))
    page.goto(f"/jobs/{job.id}")
    expect(page.locator(".finding").last).to_contain_text("memory-overflow")
    expect(links.filter(has_text="Memory")).to_have_count(0)
