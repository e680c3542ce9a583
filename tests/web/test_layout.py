import pytest
from playwright.sync_api import expect

from tests.paths import EXAMPLES

# What sticks out sideways and cannot be scrolled to. A page may scroll a table or a listing, but not itself.
_OFF_THE_SCREEN = """() => {
  const scrollsSideways = element => element.closest(".scrolls, .code, .cm-editor, .spaces, .page section:has(> table)")
  const limit = element => (element.parentElement.closest(".pane") ?? document.body).getBoundingClientRect().right
  const parts = document.querySelectorAll(".pane, .page, aside, button, select, input, nav a")
  const isOff = element => {
    const { left, right, width } = element.getBoundingClientRect()
    if (element.matches(".pane, .page") && (width < 280 || element.scrollWidth > element.clientWidth + 1)) return true
    return width > 0 && (left < -1 || right > Math.min(limit(element), innerWidth) + 1)
  }
  return [...parts]
    .filter(element => element.checkVisibility() && !scrollsSideways(element) && isOff(element))
    .map(element => element.outerHTML.slice(0, 120))
}"""


@pytest.fixture(scope="module")
def examined(client):
    return client.submit(EXAMPLES / "faults" / "long_sum.py", accuracy=True, record={}, wait=120)


def test_no_pane_or_control_leaves_the_screen(page, softmax, examined):
    job = f"/jobs/{examined.id}"
    shown_by_address = {
        "/": ".examples a",
        job: ".compilations",
        f"{job}/passes": ".code",
        f"{job}/profile": ".profile",
        f"{job}/profile?view=timeline": "canvas",
        f"{job}/memory": ".buffer",
        f"{job}/accuracy": ".elements",
        f"{job}/debugger?print=f16[256,256]@ub:0": "[aria-label='Later columns']",
        f"{job}/artifacts": ".code",
        "/history?kernel=softmax": ".trend circle",
        f"/compare/{softmax.id}/{examined.id}": ".differences",
        "/settings/tokens": "form",
        "/settings/workers": "td",
        "/reference": ".reference",
    }
    for address, shown in shown_by_address.items():
        page.goto(address)
        expect(page.locator(shown).last).to_be_attached()
        for width in (390, 900, 1280):
            page.set_viewport_size({"width": width, "height": 720})
            page.evaluate("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
            assert page.evaluate(_OFF_THE_SCREEN) == [], (address, width)
