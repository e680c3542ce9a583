"""What a job gets from a checkout."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from npubolt.models.capabilities import Limits
from npubolt.models.request import JobSettings
from npubolt.upload.selection import gather

LIBRARY = {
    "pyproject.toml": "[tool.pytest.ini_options]",
    "src/lib/__init__.py": "",
    "src/lib/backends/ascend.py": "",
    "src/lib/tiles.yaml": "",
    "tests/conftest.py": "",
    "tests/ops/test_add.py": "import lib",
    "conf/cases.json": "",
    "examples/alone.py": "import torch",
}


def git(*words, folder="."):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@t", *words], cwd=folder, check=True)


@pytest.fixture
def track(write):
    def track(files):
        write(files)
        git("add", "-f", ".")

    git("init", "-q")
    return track


def sent(*paths, limits=None):
    return set(gather(paths, limits or Limits()).files)


def test_a_librarys_test_gets_the_repository_from_any_folder(track, monkeypatch):
    track(LIBRARY)
    monkeypatch.chdir("tests/ops")
    upload = gather(["test_add.py"], Limits())
    assert (set(upload.files), upload.entry, upload.import_path) == (set(LIBRARY), "tests/ops/test_add.py", ["src"])


def test_a_script_gets_only_what_it_reaches(track, write):
    track(LIBRARY | {"examples/user.py": "from lib import x\nopen(f'conf/{name}.json')\nopen('key.txt')"})
    write({"examples/key.txt": ""})
    assert sent("examples/alone.py") == {"alone.py"}
    assert sent("examples/user.py") == {"examples/user.py", "conf/cases.json", *(n for n in LIBRARY if "src/" in n)}


def test_a_computed_import_finds_its_module(track, write):
    track({"a/main.py": "sys.path.insert(0, folder)", "b/tool.py": ""})
    write({"b/new.py": "", "b/credentials.json": ""})
    assert sent("a/main.py") == {"a/main.py", "b/tool.py", "b/new.py"}


def test_a_computed_import_finds_its_module_outside_any_project(write):
    write({"main.py": "importlib.import_module(f'for_{chip}')", "for_npu.py": "", "key.txt": ""})
    assert sent("main.py") == {"main.py", "for_npu.py"}


def test_git_says_what_is_tracked_and_ignored(track, write, tmp_path):
    track(LIBRARY | {".gitignore": "*.npy\n_version.py\nlocal.py\n*.so", "tests/golden.npy": "", "gone.txt": ""})
    Path("gone.txt").unlink()
    git("config", "core.excludesFile", str(tmp_path / "excluded"))
    wanted = ["src/lib/_version.py", "src/lib/new.py", "tests/ops/new.json"]
    unwanted = ["tests/big.npy", "local.py", "tests/ops/notes.mine", "token.txt", "env/pyvenv.cfg", "env/a.py"]
    write(dict.fromkeys(wanted + unwanted, "") | {"../excluded": "*.mine"})
    assert sent("tests") == {*LIBRARY, "tests/golden.npy", *wanted}


def test_a_compiled_module_that_is_left_out_is_named(track, write, caplog):
    track(LIBRARY | {".gitignore": "*.so"})
    write({"src/lib/_C.so": ""})
    assert sent("tests") == set(LIBRARY)
    assert "src/lib/_C.so is not sent" in caplog.text


def test_secrets_stay_at_home_and_links_to_code_are_followed(track, write):
    write({"../key": "", "../common/tool.py": "", "../common/key": "", "src/lib/.env": "", "tests/.env": ""})
    links = {"key": "../key", "tests/settings": ".env", "src/lib/key.py": "../../../key", "loop": ".", "dead": "none"}
    for name, target in (links | {"common": "../common", "tests/data": "../conf"}).items():
        Path(name).symlink_to(target)
    track(LIBRARY | {".env": ""})
    assert sent("tests") == {*LIBRARY, "common/tool.py", "tests/data/cases.json"}


def test_submodules_and_nested_projects_are_importable(track, write):
    write({"vendor/ops/setup.py": "", "vendor/ops/ops/__init__.py": "", "vendor/ops/table.txt": ""})
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        git(*words, folder="vendor/ops")
    nested = {"python/k/setup.py": "", "python/k/k/__init__.py": "", "t/setup.py": "", "t/triton/__init__.py": ""}
    track(nested | {"tests/test_a.py": "import triton, ops\nfrom k import (  # a, (b)\n  x,\n)"})
    upload = gather(["tests"], Limits())
    assert upload.import_path == ["python/k", "vendor/ops"]
    assert {"vendor/ops/table.txt", "python/k/k/__init__.py"} <= set(upload.files)


@pytest.mark.parametrize("lack", ["program", "folder", "ownership"])
def test_without_git_the_ignore_files_decide(track, write, monkeypatch, caplog, lack):
    track(LIBRARY | {".gitignore": "*.log", "tests/ops/test_add.py": "import lib\nopen(ROOT / 'conf' / name)"})
    write({"tests/ops/run.log": "", "token.txt": ""})
    if lack == "folder":
        shutil.rmtree(".git")
    else:
        monkeypatch.setenv(*{"program": ("PATH", ""), "ownership": ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")}[lack])
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert sent("tests/ops/test_add.py") == set(LIBRARY)
    assert ("dubious ownership" in caplog.text) == (lack == "ownership")


def test_a_checkout_of_the_home_folder_is_no_project(track, monkeypatch):
    track({"work/main.py": "__import__(name)", "private/diary.py": ""})
    monkeypatch.setenv("HOME", str(Path.cwd()))
    assert sent("work/main.py") == {"main.py"}


def test_a_repository_past_the_limits_sends_its_code_and_says_so(track, caplog):
    track(LIBRARY | {"docs/film.mp4": "x" * 1000})
    assert sent("tests", limits=Limits(source_bytes=500)) == set(LIBRARY) - {"conf/cases.json"}
    assert "past the server's limits" in caplog.text


def test_a_launch_is_not_given_tests_to_run(write):
    write({"kernel.py": "", "test_a.py": "", "test_b.py": ""})
    upload = gather(["kernel.py", "test_a.py", "test_b.py"], Limits(), JobSettings(launch={}))
    assert (upload.entry, upload.args) == (None, [])
