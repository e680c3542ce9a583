import string
import subprocess
from pathlib import Path

import pytest

from npubolt.models.capabilities import Limits
from npubolt.upload.ignore import Ignored
from npubolt.upload.selection import gather
from tests.app.fuzzing import cases, spliced

PATTERNS = [
    *["*.log", "!keep.log", "out/", "/out", "out", "!out", "data/*", "!data/a.txt", "**/data", "a.txt", "/a.txt"],
    *[
        "data/**",
        "!*/",
        "!a.*",
        "[ab].txt",
        "[^a].txt",
        "!",
        "\\",
        "[z-a]",
        "b.txt  ",
        "\\x.log",
        "#a.txt",
        "data/**/x.*",
    ],
]
PIECES = [*"/?!ab# ", "a*", "**/", ".*t", ".txt", ".log", "data", "out", "[ab]", "[!a]", "[a-c]"]
KEPT = {".git/info/exclude": "", ".gitignore": "!/tests", "tests/.gitignore": "!/stays.c", "tests/data/.gitignore": ""}
"""The last line of each file of patterns, so that there is always something to send."""
CLASSES = ["alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "xdigit"]
FOLDERS = ["", "tests/", "tests/out/", "tests/data/", "tests/data/out/", "tests/data/data/"]


def test_a_folder_is_sent_as_git_sees_it(write):
    write({folder + name: "" for folder in FOLDERS for name in ("a.txt", "b.txt", "x.log", "keep.log", "stays.c")})
    subprocess.run(["git", "init", "-q"], check=True)
    for chance in cases(40):
        for file, kept in KEPT.items():
            lines = chance.sample(PATTERNS + [spliced(chance, PIECES, 3) for _ in range(10)], 3)
            write({file: "\ufeff" + "".join(f"{line}\r\n" for line in [*lines, kept])})
        command = ["git", "-c", "core.excludesFile=", "ls-files", "--others", "--exclude-standard"]
        listed = subprocess.check_output(command, cwd="tests", text=True).split()
        assert set(gather(["tests"], Limits()).files) == {name for name in listed if not name.endswith(".gitignore")}


@pytest.mark.parametrize(
    "pattern",
    [
        *(f"k[[:{name}:]]" for name in CLASSES),
        *["k[![:alpha:]]", "k[^[:punct:]a]", "k[[:upper:][:digit:]_]", "k[][:digit:]-]", "k[:digit:]", "k[[:none:]]"],
    ],
)
def test_classes_match_as_in_git(write, pattern):
    names = {f"k{character}" for character in string.printable if character != "/"}
    write({".gitignore": pattern} | dict.fromkeys(names, ""))
    subprocess.run(["git", "init", "-q"], check=True)
    listed = subprocess.check_output(["git", "-c", "core.excludesFile=", "ls-files", "-z", "-o", "--exclude-standard"])
    ignored = Ignored().inside(Path.cwd())
    assert {name for name in names if ignored.covers(Path.cwd() / name)} == names - set(listed.decode().split("\0"))


def test_what_is_named_or_imported_is_sent_although_ignored(write):
    write({".git/HEAD": "", ".gitignore": "build/\ngenerated.py\n*.npy", "build/k.mlir": "module {}"})
    write({"t/test_a.py": "import generated\n'golden.npy'", "t/generated.py": "", "t/golden.npy": "", "t/big.npy": ""})
    assert set(gather(["t"], Limits()).files) == {"test_a.py", "generated.py", "golden.npy"}
    assert set(gather(["build"], Limits()).files) == {"k.mlir"}
