"""The user's usual command, with `npubolt run` in front."""

import json
import shlex

import pytest

from tests.app.harness import refusal

FILES = {
    "pytest.ini": "",
    "t/test_a.py": "def test_x(): pass",
    "t/deep/test_b.py": "def test_y(): pass",
    "t/foo/x.py": "pass",
    "t/in.txt": "",
    "t/script.py": "pass",
    "../outside.txt": "",
}


@pytest.mark.parametrize(
    ("command", "runner", "entry", "args"),
    [
        ("test_a.py::test_x", None, "t/test_a.py", "t/test_a.py::test_x"),
        ("'test_a.py::x[a/b::c]' deep -- -x", None, "t", "'t/test_a.py::x[a/b::c]' t/deep -x"),
        ("deep --name pytest -- --json", None, "t/deep/test_b.py", "--json"),
        ("pytest test_a.py -k foo --ref cpu", "pytest", "t/test_a.py", "t/test_a.py -k foo --ref cpu"),
        ("--no-cache python -m pytest deep --cases=in.txt", "pytest", "t/deep", "t/deep --cases=t/in.txt"),
        ("pytest script.py --deselect test_a.py::x", "pytest", "t/script.py", "t/script.py --deselect t/test_a.py::x"),
        ("pytest", "pytest", "t", ""),
        ("python3 -u script.py --size 3 -- in.txt", "python", "script.py", "--size 3 -- in.txt"),
        ("python script.py ../../outside.txt", "python", "script.py", "inputs/outside.txt"),
    ],
)
def test_a_command_becomes_an_entry_and_arguments(npubolt, write, monkeypatch, command, runner, entry, args):
    write(FILES)
    monkeypatch.chdir("t")
    code, printed = npubolt("run", "--json", *shlex.split(command), outcomes=[("passed", [])])
    assert code == 0, printed
    settings = json.loads(printed)["settings"]
    assert (settings["runner"], settings["entry"], settings["args"]) == (runner, entry, shlex.split(args))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("pytest test_none.py::x", "no file or folder 'test_none.py'"),
        ("python -m http.server", "not `python -m http.server`"),
        ("--json", "name a file"),
        ("k.mlir -- -x", "`args` is for pytest or a script"),
        ("-k x python add.py", "this job runs a script"),
    ],
)
def test_a_wrong_command_is_explained(npubolt, command, cause):
    code, printed = npubolt("run", *shlex.split(command))
    assert code == 2
    assert cause in printed


def test_a_form_takes_arguments_one_by_one_or_as_a_list(api):
    parts = [("file", ("a.py", "pass")), ("arg", (None, "[1,2]")), ("args", (None, '["-k", "a b"]'))]
    assert api.http.post("/jobs", files=parts).json()["settings"]["args"] == ["[1,2]", "-k", "a b"]
    assert "NUL" in refusal(api.submit(args=["\0"]))
