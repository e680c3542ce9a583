import random
import subprocess

import pytest

from npubolt.toolchain import Limits
from npubolt.upload import gather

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
FOLDERS = ["", "tests/", "tests/out/", "tests/data/", "tests/data/out/", "tests/data/data/"]


@pytest.mark.parametrize("seed", range(25))
def test_a_folder_is_sent_as_git_sees_it(write, seed):
    choose = random.Random(seed)
    write({folder + name: "" for folder in FOLDERS for name in ("a.txt", "b.txt", "x.log", "keep.log", "stays.c")})
    subprocess.run(["git", "init", "-q"], check=True)
    for file in (".git/info/exclude", ".gitignore", "tests/.gitignore", "tests/data/.gitignore"):
        write({file: "\ufeff" + "".join(f"{line}\r\n" for line in choose.sample(PATTERNS, 3))})
    command = ["git", "-c", "core.excludesFile=", "ls-files", "--others", "--exclude-standard"]
    listed = subprocess.check_output(command, cwd="tests", text=True).split()
    assert set(gather(["tests"], Limits()).files) == {name for name in listed if not name.endswith(".gitignore")}


def test_what_is_named_or_imported_is_sent_although_ignored(write):
    write({".git/HEAD": "", ".gitignore": "build/\ngenerated.py\n*.npy", "build/k.mlir": "module {}"})
    write({"t/test_a.py": "import generated\n'golden.npy'", "t/generated.py": "", "t/golden.npy": "", "t/big.npy": ""})
    assert set(gather(["t"], Limits()).files) == {"test_a.py", "generated.py", "golden.npy"}
    assert set(gather(["build"], Limits()).files) == {"k.mlir"}
