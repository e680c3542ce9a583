"""What a pipeline relies on: a matrix, reports, labels and retries."""

import json
import subprocess
from xml.etree import ElementTree

import httpx
import pytest
from markdown_it import MarkdownIt

from npubolt import Client
from npubolt.errors import ApiError
from npubolt.models.result import Finding, TestResult
from npubolt.upload import checkout
from tests.app.harness import TOKEN


def test_a_matrix_runs_every_combination_and_fails_if_one_does(npubolt, tmp_path):
    words = "run add.py --target Ascend910B1,Ascend910B4 --option block-dim=1 --option block-dim=2 --option tiling=1,2"
    test = TestResult(name="test_add.py::TestAdd::test_sum[a::b]", outcome="passed")
    outcomes = [("passed", [test])] * 3 + [("failed", [test.model_copy(update={"outcome": "failed"})])]
    code, output = npubolt(*words.split(), "--json", "--junit", "out/junit.xml", outcomes=outcomes)
    assert code == 1
    assert [(job["target"], job["settings"]["options"]) for job in json.loads(output)] == [
        (target, {"block-dim": size, "tiling": "1,2"}) for target in ("Ascend910B1", "Ascend910B4") for size in (1, 2)
    ]
    report = ElementTree.parse("out/junit.xml").getroot()
    assert (report.get("tests"), report.get("failures")) == ("4", "1")
    [failed] = report.findall(".//testcase[failure]")
    assert failed.get("classname") == "test_add.TestAdd (Ascend910B4, block-dim=2, tiling=1,2)"
    assert failed.get("name") == "test_sum[a::b]"


def test_a_mistake_in_a_matrix_leaves_no_job_running(npubolt, api):
    code, output = npubolt("run", "add.py", "--target", "Ascend910B1", "--target", "910B4")
    assert code == 2 and "Did you mean Ascend910B4" in output
    assert [job["status"] for job in api.http.get("/jobs").json()["jobs"]] == ["cancelled"]


@pytest.mark.parametrize(
    ("status", "items", "tags"),
    [
        ("passed", [], [[]]),
        ("failed", [Finding(kind="race", message="A race.")], [["failure"]]),
        ("failed", [TestResult(name="t", outcome="passed"), Finding(kind="limit", message="Slow.")], [[], ["failure"]]),
        ("error", [TestResult(name="t", outcome="skipped")], [["skipped"], ["error"]]),
    ],
)
def test_the_junit_report_is_never_greener_than_the_job(npubolt, status, items, tags):
    npubolt("run", "add.py", "--junit", "junit.xml", outcomes=[(status, items)])
    assert [[child.tag for child in case] for case in ElementTree.parse("junit.xml").iter("testcase")] == tags


def test_a_jobs_text_stays_text_in_reports(npubolt, api, write, tmp_path):
    text = "a|b `c` <img src=x> [d](e) **f** &amp; \x00\x1b[31m\uffff"
    items = [text, Finding(kind="exception", message=text, file=text, line=1), TestResult(name=text, outcome="failed")]
    write({"summary.md": "Before.\n\n"})
    flags = ["--name", text.replace("\0", ""), "--junit", "junit.xml", "--summary", "summary.md"]
    npubolt("run", "add.py", *flags, outcomes=[("failed", items)])
    assert "<img src=x>" in ElementTree.parse("junit.xml").find(".//system-out").text
    page = MarkdownIt().enable("table").render((tmp_path / "project/summary.md").read_text())
    tags = [element.tag for element in ElementTree.fromstring(f"<r>{page}</r>".replace("\uffff", "")).iter()]
    assert [tags.count(tag) for tag in ("p", "td", "li", "a", "strong", "img", "code")] == [1, 6, 2, 2, 1, 0, 0]
    assert f'href="{api.http.get("/jobs").json()["jobs"][0]["url"]}"' in page


def test_a_job_is_labelled_with_its_commit_and_branch(npubolt, write, monkeypatch, tmp_path):
    def git(words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words.split()]
        return subprocess.check_output(command, text=True).strip()

    folder = tmp_path / "project"
    assert checkout.labels(folder) == {}
    for words in ("init -q -b topic/add", "add add.py", "commit -q -m add"):
        git(words)
    labels = {"commit": git("rev-parse HEAD"), "branch": "topic/add"}
    assert json.loads(npubolt("run", "add.py", "--json", outcomes=[("passed", [])])[1])["labels"] == labels
    write({"add.py": "changed"})
    git("checkout -q --detach")
    assert checkout.labels(folder) == {"commit": labels["commit"], "dirty": "true"}
    for name, value in {"GITHUB_SHA": "1a2b", "GITHUB_HEAD_REF": "", "GITHUB_REF_NAME": "main"}.items():
        monkeypatch.setenv(name, value)
    assert checkout.labels(folder) == {"commit": "1a2b", "branch": "main"}


def test_a_second_run_with_the_same_key_follows_the_first(npubolt):
    words = ("run", "add.py", "--json", "--idempotency-key", "流水线 7")
    assert npubolt(*words, outcomes=[("failed", [])]) == npubolt(*words)


def test_a_submission_whose_answer_is_lost_makes_one_job(api, monkeypatch):
    send = httpx.HTTPTransport.handle_request
    mishaps = [httpx.ReadError("reset"), httpx.Response(502), httpx.Response(429, headers={"Retry-After": "0"})]

    def lossy(transport, request):
        answer = send(transport, request)
        if request.method != "POST" or not mishaps:
            return answer
        answer.close()
        if isinstance(mishap := mishaps.pop(0), Exception):
            raise mishap
        return mishap

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lossy)
    with Client(api.url, TOKEN) as client:
        job = client.submit(files={"a.py": "pass"})
        assert (mishaps, [each.id for each in client.jobs()]) == ([], [job.id])


def test_a_limit_that_outlasts_the_clients_patience_is_reported_at_once(api, monkeypatch):
    monkeypatch.setattr(api.store.settings, "queued_jobs", 1)
    api.submit()
    with Client(api.url, TOKEN, retry_seconds=5) as client, pytest.raises(ApiError, match="jobs queued") as raised:
        client.submit(files={"a.py": "pass"})
    assert (raised.value.status, raised.value.retry_after) == (429, 10)
