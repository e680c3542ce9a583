"""What is uploaded is what runs."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.paths import EXAMPLES
from tests.web.steps import npy, paste, run, upload

GRAPH = (EXAMPLES / "scale_and_shift.mlir").read_text()
TABS = ".files .tabs button"


@pytest.mark.parametrize(("name", "encoding"), [("launch.json", "utf-8-sig"), ("arguments.json", "utf-16")])
def test_tensors_a_launch_and_a_kernel_make_one_job_in_any_order(page, client, name, encoding):
    launch = {"args": [{"fill": 2}, {"fill": 3}, {"fill": 1}, {"expect": "golden.npy"}]}
    page.goto("/")
    upload(page, {"golden.npy": npy(np.full((256, 512), 8, "float32"))})
    upload(page, {name: json.dumps(launch).encode(encoding)})
    upload(page, {"graph.mlir": GRAPH})
    expect(page.locator(TABS)).to_have_text(["golden.npy", "graph.mlir"])
    assert [finding.kind for finding in client.job(run(page, "failed")).findings if finding.severity == "error"] == [
        "mismatch"
    ]


def test_an_uploaded_launch_with_a_typo_stops_the_run(page):
    page.goto("/")
    upload(page, {"graph.mlir": GRAPH, "launch.json": '{"args": [1,]}'})
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("Launch: ")
    expect(page.get_by_role("textbox", name="Launch")).to_have_value('{"args": [1,]}')


def test_a_kernel_uploaded_to_a_job_runs_and_a_helper_does_not(page, client):
    job = client.submit(files={"old.py": "from helper import new\nprint('old', new)"}, wait=120)
    page.goto(f"/jobs/{job.id}")
    upload(page, {"helper.py": "new = 'helped'"})
    expect(page.get_by_text("The job runs old.py")).to_be_visible()
    assert client.job(run(page, "failed")).stdout == "old helped\n"
    upload(page, {"new.py": "print('new')"})
    expect(page.get_by_label("Make this the file to run")).to_have_attribute("aria-pressed", "true")
    assert client.job(run(page, "failed")).stdout == "new\n"


def test_a_choice_of_files_is_asked_for_in_the_browsers_words(page):
    page.goto("/")
    upload(page, {"a.py": "pass", "b.py": "pass"})
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("press ▷")
    expect(page.get_by_role("alert")).not_to_contain_text("--entry")


@pytest.mark.parametrize(
    ("head", "encoding", "word"),
    [("# -*- coding: gbk -*-", "gbk", "向量"), ("#!/bin/python\r\n# coding=latin_1", "latin-1", "größe")],
)
def test_source_in_a_declared_encoding_is_shown_and_means_the_same_when_run_again(page, client, head, encoding, word):
    source = f"{head}\r\nprint('{word}')\r\n".encode(encoding)
    page.goto("/")
    upload(page, {"a.py": source})
    for _ in range(2):
        expect(page.get_by_role("textbox", name="Source")).to_contain_text(word)
        job = client.job(run(page, "failed"))
        assert job.stdout == f"{word}\n" and client.download(job.id, "source/a.py") == source
        page.reload()
    page.get_by_role("textbox", name="Source").press("Control+End")
    paste(page, "print('新')")
    assert client.job(run(page, "failed")).stdout == f"{word}\n新\n"
