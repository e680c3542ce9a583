"""What the tests of several pages do."""

import io
import re

import numpy as np
from playwright.sync_api import expect

_PASTE = """text => {
  const clipboardData = new DataTransfer()
  clipboardData.setData("text/plain", text)
  document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }))
}"""


def paste(page, text):
    page.evaluate(_PASTE, text)


def write(page, text):
    page.get_by_role("textbox", name="Source").click()
    page.keyboard.press("Control+a")
    paste(page, text)


def run(page, status):
    """Returns the id of the new job, once that has the status."""
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_enabled()
    with page.expect_response(lambda response: response.request.method == "POST") as answer:
        page.keyboard.press("Control+Enter")
    job_id = answer.value.json()["id"]
    expect(page).to_have_url(re.compile(f"/jobs/{job_id}"))
    expect(page.locator(".job-header .status")).to_have_text(status)
    return job_id


def shown_pass(page, index):
    expect(page.locator(f"[data-pass='{index}'][aria-busy=false]")).to_be_visible()


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().split("\n"), 1) if text in line)


def upload(page, files):
    """`files` are contents by name. The last must become a tab, unless it is a launch."""
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload files").click()
    contents = {name: each.encode() if isinstance(each, str) else each for name, each in files.items()}
    chooser.value.set_files([{"name": name, "mimeType": "", "buffer": each} for name, each in contents.items()])
    last = list(files)[-1]
    expect(page.get_by_role("status") if last.endswith(".json") else page.locator(".files")).to_contain_text(
        re.compile(f"{re.escape(last)}|Launch: ")
    )


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
