"""Random folders on their way through the client to the real API."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from npubolt.errors import BadInput
from npubolt.models.capabilities import Limits
from npubolt.upload.selection import gather
from tests.app.fuzzing import cases, spliced

NAME_PIECES = [*"ab/ ;=%#?'\"&+[*", "数据", "e\u0301", "😀", "%2F", "%25", ".npy", ".txt"]
UNSENDABLE = ["\n", "\t", "\\", "%22", "%0A", "\udcff"]
FOLDERS = ["", "a/", "a/b/", "b/"]
IMPORTS = [
    *["import a", "import a.b.c", "import b.c as d", "import c", "from a import b, c", "from a.b import c"],
    *["from . import c", "from .. import c", "from .b import c", "from ..b.c import *", "from b import *"],
]
SOURCE_PIECES = [
    *[b"import a\n", b"from ", b"." * 40, b" import ", b"x" * 300, b"'x.npy'\n", b"'\\0.npy'\n", b"'\\ud800.npy'\n"],
    *[b"\n", b"\0", b"\xff", b"\xef\xbb\xbf", b"# coding: gbk\n", b"# coding: hex\n", b"(" * 300, b"-" * 9000 + b"1\n"],
    *[b"import " + b"x" * 300 + b"\n", b"1" + b"+1" * 9000 + b"\n", b"from " + b"." * 40 + b" import a\n"],
]


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """As `cases`, each in a fresh current folder."""

    def folders(count):
        for number, chance in enumerate(cases(count)):
            (tmp_path / f"{number}/here").mkdir(parents=True)
            monkeypatch.chdir(tmp_path / f"{number}/here")
            yield chance

    return folders


def test_a_folder_arrives_under_its_own_names_or_the_file_at_fault_is_named(client, write, folders):
    for chance in folders(25):
        odd = chance.choice(UNSENDABLE + [""] * 12)
        names = [f"{number}{spliced(chance, NAME_PIECES, 4)}{odd * (number == 0)}z" for number in range(3)]
        files = {name: chance.randbytes(20) for name in names if "/." not in name and "//" not in name}
        write(files | {"main.py": "pass"})
        if odd and names[0] in files:
            with pytest.raises(BadInput) as raised:
                client.submit(".")
            assert repr(names[0]) in str(raised.value)
        else:
            job = client.submit(".")
            assert {name: client.download(job.id, f"source/{name}") for name in job.files} == files | {
                "main.py": b"pass"
            }
            client.delete(job.id)


def test_each_argument_of_a_launch_gets_its_own_tensor(client, write, folders):
    places = ["x.npy", "inputs/x.npy", "inputs/inputs/x.npy", "case/x.npy", "../x.npy", "../other/x.npy"]
    for chance in folders(15):
        chosen, base = chance.choices(places, k=3), chance.choice([".", "case", ".."])
        separator = chance.choice(["/", "\\"])
        launch = {"args": [{"file": os.path.relpath(place, base).replace("/", separator)} for place in chosen]}
        text = json.dumps(launch).encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
        write({place: place for place in places} | {"k.mlir": "module {}", f"{base}/launch.json": text})
        job = client.submit(chance.choice(["k.mlir", "."]), launch=f"{base}/launch.json")
        assert [client.download(job.id, f"source/{each.file}").decode() for each in job.settings.launch.args] == chosen
        client.delete(job.id)


def test_a_script_imports_the_same_in_the_job_as_at_home(write, folders):
    def output(script):
        return subprocess.run([sys.executable, "-S", "-B", script], capture_output=True, check=True).stdout

    def module(chance, name):
        tries = (f"try:\n    {each}\nexcept ImportError:\n    pass\n" for each in chance.sample(IMPORTS, 3))
        return f"print({name!r})\n{''.join(tries)}"

    for chance in folders(15):
        names = [folder + name for folder in FOLDERS for name in ("__init__.py", "a.py", "b.py", "c.py")]
        script = f"{chance.choice(FOLDERS)}main.py"
        write({name: module(chance, name) for name in [script, *chance.sample(names, 9)]})
        upload = gather([script], Limits())
        write({f"../job/{name}": file.read_bytes() for name, file in upload.files.items()})
        assert output(Path("../job", upload.entry)) == output(script)


def test_source_that_python_cannot_read_is_left_for_the_job_to_report(write, folders):
    for chance in folders(100):
        write({"main.py": spliced(chance, SOURCE_PIECES, 3)})
        assert list(gather(["main.py"], Limits()).files) == ["main.py"]
