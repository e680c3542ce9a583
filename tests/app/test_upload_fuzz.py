"""Random files, names and settings, in bodies that are whole, cut short or damaged."""

import base64
import json
import re
import secrets

import pytest
from sqlalchemy import func, select

from npubolt.models.request import JobSettings
from store.tables import Base
from tests.app.fuzzing import cases, spliced
from tests.app.harness import refusal, running_api
from tests.store.samples import blob_files

SOURCE_BYTES, TENSOR_BYTES, FILES = 600, 900, 4
MAIN = ("main.py", b"print(1)\r\n")
NAME_PIECES = [
    *"aab//\\. ;=%#?'\"",
    "..",
    "./",
    ".npy",
    ".py",
    "数据",
    "é",
    "e\u0301",
    "😀",
    "\u2028",
    "%2F",
    "x" * 130,
]
RARE_NAME_PIECES = ["\n", "\r", "\0", "\x85", "C:/", "/".join(["y" * 200] * 6)]
CONTENT_PIECES = [
    b"\r\n",
    b"\r",
    b"\n",
    b"--",
    b"\r\n--edg",
    b"\0",
    b"\xff\xfe",
    b"\xef\xbb\xbf",
    b'"\\',
    "加".encode(),
]
DAMAGE = [
    *CONTENT_PIECES,
    b"",
    b"\r\n--edge\r\n",
    b"\r\n--edge--",
    b"../",
    b"\\ud800",
    b"\\u0000",
    *map(str.encode, '",:;=[{}-'),
]
SETTINGS = [
    {"name": '夜间 "run"'},
    {"target": "Ascend910B1"},
    {"compile_only": True},
    {"options": {"block-dim": 2}},
    {"labels": {"a b": "c=d,é"}},
    {"env": {"A": "1\n2"}},
    {"ignore": ["race", "assert"]},
    {"launch": {"kernel": "加", "grid": [2], "args": {"n": 1.5}}},
]
VALUES = [
    None,
    True,
    0,
    -1,
    2**31,
    10**30,
    0.5,
    float("inf"),
    "",
    " ",
    "\0",
    "\ud800",
    "a=b",
    "[",
    "../x.npy",
    "长" * 600,
]
KEYS = [
    "",
    "\0",
    "\udcff",
    "int",
    "a[0]",
    "args",
    "grid",
    "kernel",
    "file",
    "shape",
    "fill",
    "rtol",
    "float16",
    "tiling",
]


@pytest.fixture(scope="module")
def shared_api(tmp_path_factory, new_database):
    limits = {"source_bytes": SOURCE_BYTES, "tensor_bytes": TENSOR_BYTES, "source_files": FILES}
    limits["jobs_per_minute"] = 100_000
    with running_api(tmp_path_factory.mktemp("data"), database_url=new_database(), **limits) as api:
        yield api


def as_json(chance, files, settings):
    def spell(content):
        if chance.random() < 0.5 and content.decode(errors="replace").encode() == content:
            return content.decode()
        return {"base64": chance.choice([base64.b64encode, base64.encodebytes])(content).decode()}

    # By hand, since a dict cannot have a name twice.
    listed = ", ".join(f"{json.dumps(name)}: {json.dumps(spell(content))}" for name, content in files)
    body = json.dumps(settings | {"files": "HERE"}).replace('"HERE"', f"{{{listed}}}")
    return "application/json", body.encode(chance.choice(["utf-8", "utf-8-sig"]))


def as_form(chance, files, settings):
    """Names are escaped as browsers and curl do it. Settings go as one part or several, as text or as files."""

    def part(field, name, content):
        escaped = (name or "").translate({ord('"'): "%22", ord("\r"): "%0D", ord("\n"): "%0A", ord("\\"): "\\\\"})
        filename = "" if name is None else f'; filename="{escaped}"'
        return (
            f'--edge\r\nContent-Disposition: form-data; name="{field}"{filename}\r\n\r\n'.encode() + content + b"\r\n"
        )

    parts = [part("file", name, content) for name, content in files]
    for field, value in chance.choice([settings, {"request": settings}]).items():
        text = value if isinstance(value, str) else json.dumps(value)
        name, encoding = chance.choice([(None, "utf-8"), ("x.json", "utf-8-sig"), ("x.json", "utf-16")])
        parts.insert(chance.randint(0, len(parts)), part(field, name, text.encode(encoding, "surrogatepass")))
    return "multipart/form-data; boundary=edge", b"".join(parts) + b"--edge--\r\n"


def stored(api):
    counts = [select(func.count()).select_from(table).scalar_subquery() for table in Base.metadata.sorted_tables]
    with api.store.database.read() as session:
        return session.execute(select(*counts)).one(), set(blob_files(api.store))


@pytest.fixture
def send(api, tmp_path):
    """Gives the settings and the files that a worker gets, or the text of the refusal."""

    def send(content_type, body):
        before = stored(api)
        answer = api.http.post("/jobs", content=body, headers={"Content-Type": content_type})
        if answer.status_code != 202:
            assert answer.status_code in (400, 413, 422), body
            assert stored(api) == before
            return refusal(answer, answer.status_code)
        attempt, folder = api.claim(), tmp_path / secrets.token_hex(4) / "job"
        attempt.write_files(folder)
        written = [path for path in folder.parent.rglob("*") if path.is_file()]
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in written}
        assert sorted(files) == answer.json()["files"]
        api.store.jobs.delete(attempt.job_id)
        return attempt.settings.model_dump(exclude_defaults=True), files

    return send


def steps(name):
    return [step for step in re.split(r"[/\\]", name) if step not in ("", ".")]


def faults(files):
    """The words of each refusal that the files deserve."""
    paths = ["/".join(steps(name)) for name, _ in files]
    names = [name.replace("\\", "/") for name, _ in files]
    tensor_bytes = sum(len(content) for name, content in files if name.endswith(".npy"))
    deserved = {
        f"at most {FILES} files": len(files) > FILES,
        "tensors are past the limit": tensor_bytes > TENSOR_BYTES,
        "source is past the limit": sum(len(content) for _, content in files) - tensor_bytes > SOURCE_BYTES,
        "too long": any(len(n.encode()) > 1024 or any(len(s.encode()) > 255 for s in steps(n)) for n in names),
        "control character": any(set(name) & set("\n\r\0\x85") for name in names),
        "leads out": any(name.startswith("/") or ".." in steps(name) for name in names)
        or any(path.startswith("C:/") for path in paths),
        "not a file's name": any(name.rpartition("/")[2] in ("", ".") for name in names),
        "Two files are named": len(set(paths)) < len(paths),
        "given twice": len({name for name, _ in files}) < len(files),
        "both a file and the folder": any(one.startswith(f"{other}/") for one in paths for other in paths),
    }
    return [words for words, applies in deserved.items() if applies]


def some_settings(chance):
    return {name: value for each in chance.sample(SETTINGS, 3) for name, value in each.items()} | {"entry": MAIN[0]}


def some_job(chance):
    return [MAIN, ("data/x.npy", spliced(chance, CONTENT_PIECES, 20))], some_settings(chance)


@pytest.mark.parametrize("encode", [as_json, as_form])
def test_files_reach_the_worker_as_they_were_sent_or_are_refused_for_a_true_cause(send, encode):
    accepted = 0
    for chance in cases(40):
        files, settings = [MAIN], some_settings(chance)
        for _ in range(chance.choice([1, 1, 2, 2, 3, FILES])):
            name = spliced(chance, NAME_PIECES * 3 + RARE_NAME_PIECES, 4)
            name = chance.choice([name] * 12 + [f"{name}.npy"] * 4 + [f"./{files[-1][0]}", f"main.py/{name}", MAIN[0]])
            edge = (TENSOR_BYTES if name.endswith(".npy") else SOURCE_BYTES - len(MAIN[1])) + chance.randint(0, 1)
            contents = [b"", chance.randbytes(edge), *[spliced(chance, CONTENT_PIECES, 20)] * 4]
            files.append((name, chance.choice(contents)))
        if encode is as_form and any(re.match(r".:\\|\\\\", name) for name, _ in files):
            continue  # of a whole Windows path, a form's parser keeps the last name
        outcome = send(*encode(chance, files, settings))
        if causes := faults(files):
            assert isinstance(outcome, str) and any(cause in outcome for cause in causes), (files, causes)
        else:
            expected = {"/".join(steps(name)): content for name, content in files}
            assert outcome == (settings | {"executor": "simulator"}, expected)
            accepted += 1
    assert accepted >= 5


@pytest.mark.parametrize("encode", [as_json, as_form])
def test_a_body_that_is_cut_short_makes_no_job(send, encode):
    for chance in cases(20):
        content_type, body = encode(chance, *some_job(chance))
        outcome = send(content_type, body[: chance.randrange(len(body.rstrip()))])
        assert isinstance(outcome, str) and re.search("cannot be read|nor a JSON object", outcome)


@pytest.mark.parametrize("encode", [as_json, as_form])
def test_a_damaged_body_is_refused_or_gives_the_files_that_it_spells(send, encode):
    for chance in cases(40):
        content_type, body = encode(chance, *some_job(chance))
        for _ in range(chance.randint(1, 2)):
            start = chance.randrange(len(body))
            body = body[:start] + chance.choice(DAMAGE) + body[start + chance.choice([0, 0, 1, 4]) :]
        if isinstance(outcome := send(content_type, body), str):
            continue
        if encode is as_form:
            assert all(b"\r\n\r\n" + content + b"\r\n--edge" in body for content in outcome[1].values())
            continue
        for name, spelt in json.loads(body)["files"].items():
            content = outcome[1]["/".join(steps(name))]
            if isinstance(spelt, str):
                assert content == spelt.encode()
            else:
                assert content == base64.b64decode("".join(spelt["base64"].split()), validate=True)


def some_value(chance, depth):
    kind = chance.choice(["plain", "list", "object", "object"] if depth else ["plain"])
    items = [some_value(chance, depth - 1) for _ in range(chance.randint(1, 2) * (kind != "plain"))]
    return {"plain": chance.choice(VALUES), "list": items, "object": {chance.choice(KEYS): each for each in items}}[
        kind
    ]


@pytest.mark.parametrize("encode", [as_json, as_form])
def test_a_setting_is_taken_or_refused_by_its_name(send, encode):
    for chance in cases(50):
        field = chance.choice([*JobSettings.model_fields, *["launch", "options", "labels", "env"] * 3])
        value = some_value(chance, chance.choice([0, 0, 1, 1, 3]))
        if isinstance(outcome := send(*encode(chance, [MAIN], {field: value})), str):
            assert re.search(f"{field.removesuffix('s')}|path|kind of finding|Unicode", outcome), (field, value)
