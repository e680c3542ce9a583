import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.problems import Invalid
from app.submission.files import normalise_path
from tests.app.harness import refusal

PY = "print(1)"
MLIR = {"k.mlir": "module {}"}


def binary(content):
    return {"base64": base64.b64encode(content).decode()}


def launch(**tensor):
    return {"launch": {"args": {"x": tensor}}}


def form_with_a_file_named(name):
    content = b'--b\r\nContent-Disposition: form-data; name="file"; filename="%s"\r\n\r\n1\r\n--b--\r\n' % name
    return {"content": content, "headers": {"Content-Type": "multipart/form-data; boundary=b"}}


def test_only_files_are_required(api):
    response = api.submit()
    job = response.json()
    assert (response.status_code, job["status"], job["name"], job["target"]) == (202, "queued", "add.py", "Ascend910B4")
    assert job["url"] == f"{api.url}/jobs/{job['id']}"
    assert response.headers["location"] == f"{api.url}/api/v1/jobs/{job['id']}"
    assert api.woken.acquire(blocking=False)


@pytest.mark.parametrize("as_form", [False, True])
def test_files_are_kept_byte_for_byte(api, as_form):
    files = {"我的 kernel.py": "\ufeff# 加法\r\nprint(1)\r\n".encode(), 'data/"x".bin': bytes(range(256))}
    if as_form:
        job = api.http.post("/jobs", files=[("file", item) for item in files.items()]).json()
    else:
        job = api.submit(
            {"我的 kernel.py": files["我的 kernel.py"].decode(), 'data/"x".bin': binary(bytes(range(256)))}
        )
        job = job.json()
    assert {name: api.http.get(f"/jobs/{job['id']}/artifacts/source/{name}").content for name in job["files"]} == files


def test_form_fields_add_to_the_json_part(api):
    request = {"target": "Ascend910B1", "options": {"block-dim": 2}}
    fields = {
        "option": ["--enable-auto-multi-buffer=false", "limit-buffer=only-cube"],
        "passes": "cse, canonicalize{a=1,b=2}",
        "ignore": '["race"]',
        "labels": '{"commit": "a=b"}',
        "env": "A=1=2",
        "no_cache": "true",
    }
    files = [("request", ("request.json", json.dumps(request))), ("file", ("k.mlir", "module {}"))]
    stored = api.http.post("/jobs", data=fields, files=files).json()["settings"]
    assert stored == stored | {
        "target": "Ascend910B1",
        "options": {"block-dim": 2, "enable-auto-multi-buffer": False, "limit-buffer": "only-cube"},
        "passes": ["cse", "canonicalize{a=1,b=2}"],
        "ignore": ["race"],
        "labels": {"commit": "a=b"},
        "env": {"A": "1=2"},
        "no_cache": True,
    }


def test_a_launch_may_be_a_file_of_the_form(api):
    description = "\ufeff" + json.dumps({"args": [{"file": "./x.npy"}, 3]})
    files = [("file", ("k.mlir", "module {}")), ("file", ("x.npy", b"x")), ("launch", ("launch.json", description))]
    job = api.http.post("/jobs", files=files).json()
    assert job["files"] == ["k.mlir", "x.npy"]
    assert job["settings"]["launch"]["args"][0]["file"] == "x.npy"


def test_option_values_become_their_type(api):
    given = {"-block-dim": "4", "enable-auto-multi-buffer": 0, "tiling": "128, -1"}
    options = api.submit(options=given).json()["settings"]["options"]
    assert json.dumps(options) == '{"block-dim": 4, "enable-auto-multi-buffer": false, "tiling": "128,-1"}'


@pytest.mark.parametrize(
    ("names", "fields", "entry"),
    [
        (["./k.ttir", "x.npy", "notes.txt"], {}, "k.ttir"),
        (["test_a.py", "conftest.py"], {}, "test_a.py"),
        (["a/test_a.py", "b_test.py", "kernel.py"], {}, "."),
        (["a/test_a.py", "a/test_b.py", "kernel.py"], {"entry": "a/"}, "a"),
        (["a/main.py", "a/__init__.py", "b.py"], {"entry": "a"}, "a/main.py"),
        (["a\\main.py", "b.py"], {"entry": "./a/main.py"}, "a/main.py"),
        (["k.mlir", "make.py"], {"passes": ["cse"]}, "k.mlir"),
        (["kernel.py", "test_kernel.py"], {"launch": {}}, "kernel.py"),
    ],
)
def test_the_entry_is_resolved(api, names, fields, entry):
    assert api.submit(dict.fromkeys(names, PY), **fields).json()["settings"]["entry"] == entry


@pytest.mark.parametrize(
    ("files", "fields", "cause"),
    [
        ({}, {}, "no files"),
        ({"a.py": "\ufeff \r\n"}, {}, "'a.py' is empty"),
        ({"a.py": binary(b"\x7fELF\0\1")}, {}, "binary file"),
        ({"a.py": binary(PY.encode("utf-16"))}, {}, "UTF-16"),
        ({"a.mlir": binary(b"ML\xefR\1")}, {}, "bytecode"),
        ({"a.py": {"base64": "abcde"}}, {}, "files.a.py.base64: "),
        ({"a.py": PY, "x[0].npy": {"base64": "data:;base64,AAAAA"}}, {}, "files.x[0].npy.base64: Only base64"),
        ({"a.py": PY, "x.npy": {"base64": "AAAA-_-_"}}, {}, "Only base64"),
        ({"a.cpp": "int x;"}, {}, "nothing to run in a.cpp"),
        ({"a.cpp": "int x;"}, {"entry": "a.cpp"}, "cannot be run"),
        ({"a.py": PY, "b.py": PY}, {}, "a.py, b.py. Set `entry`"),
        (None, {"entry": "ad.py"}, "Did you mean add.py?"),
        ({"../a.py": PY}, {}, "leads out"),
        ({"/a.py": PY}, {}, "leads out"),
        ({"a\n.py": PY}, {}, "control character"),
        ({"长" * 90 + ".py": PY}, {}, "too long"),
        ({"": PY}, {}, "not a file's name"),
        ({"a.py": PY, "data\\": ""}, {}, "not a file's name"),
        ({"a.py": PY, "./a.py": PY}, {}, "Two files are named 'a.py'"),
        ({"a": PY, "a/b/c.py": PY}, {}, "both a file and the folder"),
        (None, {"target": "910b4"}, "Did you mean Ascend910B4"),
        (None, {"tagret": "x"}, "tagret: There is no such field. Did you mean target"),
        (None, {"options": {"enable_auto_multi_buffer": True}}, "Did you mean enable-auto-multi-buffer"),
        (None, {"options": {"enable-auto-multi-buffer": "maybe"}}, "true or false, not 'maybe'"),
        (None, {"options": {"block-dim": True}}, "a whole number"),
        (None, {"options": {"block-dim": 0}}, "at least 1"),
        (None, {"options": {"block-dim": "9"}}, "at most 8"),
        (None, {"options": {"block-dim": 1, "--block-dim": 2}}, "twice"),
        (None, {"options": {"limit-buffer": "all"}}, "one of no-limit, only-cube"),
        (None, {"options": {"tiling": "128,257"}}, "at most 256, not 257"),
        (None, {"options": {"tiling": "128x128"}}, "whole numbers with commas"),
        (None, {"ignore": ["out-of-bound"]}, "Did you mean out-of-bounds"),
        (None, {"env": {"A=B": "1"}}, "cannot be an environment variable"),
        (None, {"record": {"programm": 1}}, "record.programm: There is no such field. Did you mean program?"),
        (None, {"name": "x" * 501}, "at most 500 characters"),
        (None, {"passes": ["cse"]}, "'add.py' is not one"),
        (MLIR, {"passes": []}, "`passes` is empty"),
        (MLIR, {"passes": ["cse"], "launch": {}}, "cannot have `launch`"),
        (MLIR, {"select": "small"}, "runs none"),
        (MLIR | {"x.npy": "x"}, launch(expect="y.npy"), "not among the job's files. Did you mean x.npy?"),
        (MLIR, launch(file="k.mlir"), "not a tensor file"),
        (MLIR, launch(shape=[-1]), "negative extent"),
        (MLIR, launch(shap=[1]), "launch.args.x.shap: There is no such field. Did you mean shape"),
        (MLIR, {"launch": {"grid": [1, 1, 1, 1]}}, "launch.grid: List should have at most 3 items"),
    ],
)
def test_a_wrong_submission_is_told_the_cause(api, files, fields, cause):
    assert cause in refusal(api.submit(files, **fields))
    assert api.http.get("/jobs").json()["jobs"] == []


def test_an_error_inside_a_union_is_told_once(api):
    [error] = api.submit(MLIR, **launch(dtype="fp32")).json()["errors"]
    assert error["field"] == "launch.args.x.dtype"
    assert "'float32'" in error["detail"]


@pytest.mark.parametrize(
    ("request_arguments", "status", "cause"),
    [
        ({"content": "import torch"}, 422, "neither a multipart form"),
        ({"content": "[]"}, 422, "nor a JSON object"),
        ({"content": '{"files": {"a.py": "\\ud800"}}'}, 422, "files.a.py: The text is not valid Unicode"),
        ({"content": '{"files": {"a.py": "1"}, "launch": {"args": [-Infinity]}}'}, 422, "finite"),
        ({"files": {"file": (None, "add.py")}}, 422, "add an @"),
        ({"files": {"file": ("a.py", PY)}, "data": {"wait": "9"}}, 422, "belongs in the URL"),
        ({"files": {"file": ("a.py", PY)}, "data": {"option": "fast"}}, 422, "NAME=VALUE"),
        ({"files": {"file": ("a.py", PY)}, "data": {"launch": "{"}}, 422, "`launch` cannot be read: Expecting"),
        ({"files": {"file": ("a.py", PY)}, "data": {"launch": "launch.json"}}, 422, "an @ names a file"),
        ({"files": {"file": ("a.py", PY)}, "data": {"option": ["a=1", "a=2"]}}, 422, "'a' is given twice"),
        ({"files": {"launch": ("launch.json", '{"kernel": "加"}'.encode("gbk"))}}, 422, "Save it as UTF-8"),
        ({"files": {"name": (None, "加".encode("gbk"))}}, 400, "The part `name` is not UTF-8"),
        (form_with_a_file_named("加.py".encode("gbk")), 400, ".py' is not UTF-8"),
        ({"content": '{"files": {"a.py": "1", "a.py": "2"}}'}, 422, "'a.py' is given twice"),
        ({"content": "[" * 100_000}, 422, "nested too deeply"),
        ({"content": "x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        ({"json": {"files": {"a.py": PY}}, "params": {"wait": "soon"}}, 422, "query.wait"),
    ],
)
def test_a_wrong_body_is_told_the_cause(api, request_arguments, status, cause):
    assert cause in refusal(api.http.post("/jobs", **request_arguments), status)


@settings(derandomize=True, database=None, max_examples=300)
@given(st.text("ab./\\ ", max_size=10))
def test_an_accepted_path_stays_inside_the_job_and_has_one_spelling(name):
    try:
        path = normalise_path(name, "files")
    except Invalid:
        return
    assert path == "." or not {"", ".", ".."} & set(path.split("/"))
    assert normalise_path(path, "files") == path
