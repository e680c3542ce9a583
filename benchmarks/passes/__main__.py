"""Times the browser on the passes of flash attention, compiled for Ascend 950.

Run it as `python -m benchmarks.passes`. It needs Chromium, and exits 1 if a target is missed.
"""

import shutil
import statistics
import sys
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from tests.support.service import service

OPEN_MILLISECONDS, STEP_MILLISECONDS = 1000, 150
OPENINGS = 5
TARGET = "Ascend950PR_9599"
KERNEL = Path(__file__).parents[2] / "examples" / "flash_attention.py"

# Resolves, with the page's clock, after the first frame that has painted the element.
_PAINTED = """selector => new Promise(resolve => {
  const look = () => document.querySelector(selector)
    ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look)
  requestAnimationFrame(look)
})"""
# The steps follow one another without the pause in which a reader lets the page fetch ahead.
_STEPS = f"""async indices => {{
  const times = []
  for (const index of indices) {{
    const start = performance.now()
    document.body.dispatchEvent(new KeyboardEvent("keydown", {{ key: "j", bubbles: true }}))
    times.push(await ({_PAINTED})(`[data-pass="${{index}}"] .cell`) - start)
  }}
  return times
}}"""
_FETCHED = """performance.getEntriesByType("resource")
  .filter(each => each.name.includes("/api/")).map(each => each.transferSize)"""


def open_passes(browser: Browser, link: str) -> tuple[Page, float]:
    """In a new profile, so that the app's own files are fetched too."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(link, wait_until="commit")
    return page, page.evaluate(_PAINTED, "nav[aria-label=Passes] button")


def main() -> None:
    with service() as client, sync_playwright() as playwright:
        job = client.submit(KERNEL, target=TARGET, compile_only=True, wait=300)
        if job.status != "passed":
            sys.exit(f"The job is {job.status}: {job.findings}")
        passes = client.passes(job.id)
        changed = [entry.index for entry in passes if entry.changed]
        listed = [entry.index for entry in passes if entry.changed or entry.failed or entry.stage == "final"]
        size = sum(len(client.dump(job.id, 0, index).ir) for index in changed)
        print(f"{len(passes)} passes, {len(changed)} dumps, {size / 1e6:.1f} MB of IR without its locations")

        link = client.share(job.id).url.replace("?", "/passes?")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        openings = []
        for _ in range(OPENINGS):
            page, milliseconds = open_passes(browser, link)
            openings.append(milliseconds)
            page.wait_for_load_state("networkidle")
            fetched = sum(page.evaluate(_FETCHED))
            if len(openings) < OPENINGS:
                page.close()
        steps = page.evaluate(_STEPS, listed[1:])

    opening, slow_step = statistics.median(openings), statistics.quantiles(steps, n=20)[-1]
    print(
        f"open the list  {opening:5.0f} ms ({min(openings):.0f} to {max(openings):.0f}), {fetched / 1e6:.2f} MB fetched"
    )
    print(f"next pass      {statistics.median(steps):5.0f} ms, 95% within {slow_step:.0f}, slowest {max(steps):.0f}")
    if opening > OPEN_MILLISECONDS or slow_step > STEP_MILLISECONDS:
        sys.exit(f"That misses the targets of {OPEN_MILLISECONDS} ms to open and {STEP_MILLISECONDS} ms for a step.")


if __name__ == "__main__":
    main()
