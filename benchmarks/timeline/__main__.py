"""Times the frames of the browser's timeline, zooming into and along a real launch of 200,000 events and a small one.

Run it as `python -m benchmarks.timeline`. It needs Chromium, and exits 1 if the large one is not smooth.
"""

import shutil
import statistics
import sys

from playwright.sync_api import Browser, sync_playwright

from npubolt.http.client import Client
from npubolt.models.profile import MOST_SPANS
from tests.support.service import service

# At 60 Hz a frame comes after 16.7 ms, or if it misses that after 33.3.
LATE_MILLISECONDS = 25
MOST_LATE_SHARE = 0.05
SMALL_TILES, LARGE_TILES = 20, 4_000
KERNEL = """
import torch, torch_npu, triton, triton.language as tl

@triton.jit
def activate(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    for start in range(0, n, BLOCK):
        i = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + i)
        for _ in tl.static_range(10):
            x = x / (1 + tl.exp(-x))
        tl.store(out_ptr + i, x)

x = torch.ones({tiles} * 64, device="npu")
activate[(1,)](x, torch.empty_like(x), x.numel(), BLOCK=64)
"""

# One wheel event a frame: in by 2^12, along, and out again. Reading a pixel makes the canvas finish its drawing.
_FRAMES = """async () => {
  const canvas = document.querySelector(".timeline canvas"), box = canvas.getBoundingClientRect()
  const moves = [{ ctrlKey: true, deltaY: -12 }, { deltaX: 30 }, { ctrlKey: true, deltaY: 12 }]
  const gaps = [], costs = []
  let before = await new Promise(requestAnimationFrame)
  for (const move of moves.flatMap(move => Array(120).fill(move))) {
    const start = performance.now()
    canvas.dispatchEvent(new WheelEvent("wheel", { ...move, clientX: box.x + box.width / 2, cancelable: true }))
    await null
    canvas.getContext("2d").getImageData(0, 0, 1, 1)
    costs.push(performance.now() - start)
    const now = await new Promise(requestAnimationFrame)
    gaps.push(now - before)
    before = now
  }
  return [gaps, costs]
}"""


def measure(client: Client, browser: Browser, tiles: int) -> tuple[int, float, float]:
    """The spans, the median cost of a frame, and the share of frames that came late."""
    job = client.submit(files={"activate.py": KERNEL.format(tiles=tiles)}, wait=300)
    if job.status != "passed":
        sys.exit(f"The job is {job.status}: {job.findings}")
    timeline = client.timeline(job.id, 0)
    if tiles == LARGE_TILES and "as far as there was room" not in timeline.sample:
        sys.exit(f"The large launch should fill a timeline's {MOST_SPANS:,} events.")
    # An event that takes no time, such as setting a flag, has no span.
    spans = sum(len(track.starts) for track in timeline.tracks)
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(client.share(job.id).url.replace("?", "/profile?view=timeline&"), wait_until="commit")
    page.locator(".timeline .axis small").nth(2).wait_for()
    opened = page.evaluate("performance.now()")
    gaps, costs = page.evaluate(_FRAMES)
    page.close()
    cost, late = statistics.median(costs), sum(gap > LATE_MILLISECONDS for gap in gaps) / len(gaps)
    print(
        f"{spans:7,} spans, {len(timeline.arrows.to_cycles):6,} arrows: opens in {opened:4.0f} ms; "
        f"a frame takes {cost:.1f} ms, 95% within {statistics.quantiles(costs, n=20)[-1]:.1f}; {late:.1%} came late"
    )
    return spans, cost, late


def main() -> None:
    with service() as client, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        few, small_cost, _ = measure(client, browser, SMALL_TILES)
        many, cost, late = measure(client, browser, LARGE_TILES)
    print(f"{many / few:.0f} times the spans take {cost / small_cost:.1f} times as long a frame")
    if late > MOST_LATE_SHARE:
        sys.exit(f"That misses the target of {1 - MOST_LATE_SHARE:.0%} of the frames on time at 60 Hz.")


if __name__ == "__main__":
    main()
