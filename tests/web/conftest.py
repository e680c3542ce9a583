"""Debian's Chromium against the real service."""

import shutil
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.paths import EXAMPLES

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    """Gives a running one. Chromium has crashed on closing a page just after a dialog, which is no fault of ours."""
    executable = shutil.which("chromium")
    assert executable, "These tests need Chromium: apt-get install chromium"
    with sync_playwright() as playwright:
        launched = []

        def running():
            if not (launched and launched[-1].is_connected()):
                launched.append(playwright.chromium.launch(executable_path=executable))
            return launched[-1]

        yield running


@pytest.fixture
def open_page(browser, service):
    """Opens a new profile. A script error, a broken policy or a request to another host fails the test."""
    contexts, faults = [], []

    def logged(message):
        if message.type == "error" and "the server responded with a status of 4" not in message.text:
            faults.append(message.text)

    def open_page(**options):
        contexts.append(browser().new_context(base_url=service.url, viewport={"width": 1366, "height": 768}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", logged)
        page.on("request", lambda request: request.url.startswith(f"{service.url}/") or faults.append(request.url))
        return page

    yield open_page
    seen = list(faults)  # closing a page aborts its requests, which it may log
    for context in contexts:
        with suppress(Error):
            context.close()
    assert not seen


@pytest.fixture
def page(open_page, service):
    """Signed in."""
    page = open_page()
    assert page.request.post("/api/v1/session", headers={"Authorization": f"Bearer {service.token}"}).ok
    return page


@pytest.fixture(scope="package")
def softmax(client):
    job = client.submit(EXAMPLES / "softmax.py", wait=120)
    assert job.status == "passed"
    return job
