from playwright.sync_api import expect

SUITE = "import time\ndef test_quick(): pass\ndef test_endless(): time.sleep(600)"


def test_the_page_counts_the_tests_of_all_shards_and_cancels_them(page, client):
    job = client.submit(files={"test_a.py": SUITE}, shards=2)
    page.goto(job.url)
    header = page.locator(".job-header")
    expect(header).to_contain_text("1 of 2 tests · 2 shards")
    header.get_by_role("button", name="Cancel").click()
    expect(header).to_contain_text("cancelled", ignore_case=True)
    expect(page.get_by_text("test_a.py::test_quick")).to_be_visible()
