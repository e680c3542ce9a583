import json
import signal
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from npubolt.models.accuracy import Accuracy, accuracy_artifact
from npubolt.models.result import Finding, Launch, Output, TestResult
from npubolt.wording import plain
from tests.store.samples import add_compilation


@pytest.fixture(autouse=True)
def run(npubolt):
    """With a `status`, a worker ends the job so, after reporting `items`."""
    return lambda *words, status=None, items=(): npubolt("run", *words, outcomes=[(status, items)] if status else [])


@pytest.mark.parametrize(("status", "code"), [("passed", 0), ("failed", 1), ("error", 2)])
def test_the_exit_code_and_the_json_follow_the_status(run, status, code):
    exit_code, output = run("add.py", "--json", status=status, items=["printed"])
    assert (exit_code, json.loads(output)["status"], json.loads(output)["stdout"]) == (code, status, "printed")


def test_flags_become_settings(run):
    flags = "--target Ascend910B1 --option block-dim=4 --option enable-auto-multi-buffer -k small --compile-only --json"
    more = "--env A=1 --ignore race,assert --no-cache --label commit=abc --project ci --name nightly --entry ./add.py"
    job = json.loads(run("add.py", *flags.split(), "--no-checks", "k.mlir", *more.split(), status="passed")[1])
    assert job["files"] == ["add.py", "k.mlir"]
    assert job["settings"] == job["settings"] | {
        "entry": "add.py",
        "target": "Ascend910B1",
        "options": {"block-dim": 4, "enable-auto-multi-buffer": True},
        "select": "small",
        "compile_only": True,
        "env": {"A": "1"},
        "ignore": ["race", "assert"],
        "no_cache": True,
        "checks": False,
        "profile": True,
        "labels": {"commit": "abc"},
        "project": "ci",
        "name": "nightly",
    }


def test_a_job_with_passes_prints_the_ir_after_them(run):
    assert run("k.mlir", "--passes", "inline,cse", status="passed")[1].startswith("add after\n")


def test_the_result_is_readable(run):
    output = Output(name="out", shape=[8], dtype="float32", artifact="outputs/out.npy")
    particulars = {"test": "test_add", "count": 2, "stack": [{"file": "add.py", "line": 9}]}
    items = [
        "first\nunfinished",
        Launch(kernel="add", grid=(98, 1, 1), compilation=0, outputs=[output]),
        Finding(kind="out-of-bounds", message="Reads past x.\nAdd a mask.", file="add.py", line=3, **particulars),
        TestResult(name="test_add[float16]", outcome="failed", message="Not close\nmore"),
    ]
    lines = run("add.py", status="failed", items=items)[1].splitlines()
    assert [line for line in lines if line][:-5] == [
        "first",
        "unfinished",
        "failed  test_add[float16]  Not close",
        "add.py:3: error [out-of-bounds]: Reads past x.",
        "     3 | x = tl.load(p)  # 读取",
        "  called from add.py:9",
        "  2 times",
        "  in test_add",
        "  Add a mask.",
        "add: compiled in 1.00 s, 1 launch on grid 98x1x1",
        "  out: float32[8], compared with nothing  outputs/out.npy",
    ]
    assert lines[-5].startswith("failed  add.py on Ascend910B4; tests: 1 failed")
    assert [line.split()[-2] for line in lines[-3:]] == ["accuracy", "bisect", "debug"]


def test_what_ended_a_job_is_not_called_ignored(run):
    items = [Finding(kind=kind, message="Said.") for kind in ("race", "exception")]
    output = run("add.py", "--ignore", "race,exception", status="failed", items=items)[1]
    assert "error [race, ignored]: Said." in output and "error [exception]: Said." in output


def test_a_jobs_text_stays_text(run):
    text = "[/bold]:smile:\x1b]0;title\x07\x9b2J"
    items = [text, Finding(kind="exception", message=text, file=text, line=1), TestResult(name=text, outcome="passed")]
    output = run("add.py", "--name", text, status="failed", items=items)[1]
    assert output.count(r"[/bold]:smile:\x1b]0;title\x07\x9b2J") == 5


@settings(derandomize=True, database=None)
@given(st.text(st.characters(max_codepoint=0xFF)))
def test_no_control_character_reaches_the_terminal(text):
    assert {character for character in plain(text) if unicodedata.category(character) == "Cc"} <= {"\n", "\t"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ad.py"], "no file or folder 'ad.py'"),
        (["add.py", "--target", "910B4"], "Did you mean Ascend910B4"),
        (["add.py", "--env", "A"], "not NAME=VALUE"),
        (["add.py", "--fast"], "unrecognized arguments: --fast"),
    ],
)
def test_a_mistake_exits_with_2(run, words, cause):
    code, output = run(*words)
    assert code == 2
    assert cause in output


def test_a_wrong_choice_leads_to_the_command_that_lists_the_right_ones(run, npubolt):
    assert "`npubolt targets` lists" in run("add.py", "--target", "910B")[1]
    assert npubolt("targets")[1].splitlines()[2].split()[:3] == ["Ascend910B4", "1", "1"]
    assert "`npubolt options` lists" in run("add.py", "--option", "fast")[1]
    listed = ["enable-auto-multi-buffer=true|false", "block-dim=N", "tiling=N,N", "limit-buffer=no-limit|only-cube"]
    assert npubolt("options")[1].split() == listed


def test_an_answer_is_not_followed_by_the_traceback_that_led_to_the_question(npubolt, api):
    job_id = api.submit(accuracy=True).json()["id"]
    attempt = api.claim()
    add_compilation(attempt)
    attempt.append(Launch(kernel="add", grid=(1, 1, 1), compilation=0, accuracy="within-rounding"))
    attempt.append(Finding(kind="exception", message="Not close", file="add.py", line=1))
    report = Accuracy(verdict="within-rounding", message="It wrote nothing.", outputs=[])
    attempt.add_artifacts({accuracy_artifact(0): report.model_dump_json().encode()})
    attempt.finish("failed")
    code, output = npubolt("accuracy", job_id)
    assert code == 0 and "within rounding" in output and "Not close" not in output


def test_output_is_live_and_ctrl_c_cancels(api):
    command = [sys.executable, "-m", "npubolt", "run", "add.py"]
    # A test run in the background would pass on its ignoring of SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGINT, previous)
        attempt = api.claim()
        attempt.append("working\n")
        attempt.heartbeat()
        assert process.stdout.readline() == "working\n"
        process.send_signal(signal.SIGINT)
        assert "cancelled  add.py" in process.stdout.read()
    assert process.returncode == 2
    assert not attempt.heartbeat()
