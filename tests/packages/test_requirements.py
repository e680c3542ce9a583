"""What a request and a requirements file may say."""

import pytest
from pydantic import ValidationError

from npubolt.cli.requirements import read_requirements
from npubolt.errors import BadInput
from npubolt.models.request import JobSettings
from npubolt.models.requirements import parse_requirement

HASH = "--hash=sha256:" + "ab" * 32
FILE = f"""\
# Für die Tests \\
einops==0.8.1  # a comment

--extra-index-url https://me:secret@index.invalid/simple
--only-binary :all:
pandas[excel, xml] >= 2, <3 ; python_version >= "3.9"
tabulate==0.9.0 \\
    {HASH} \\
    {HASH}
    # via pandas
-r more/other.txt
last\\"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_as_people_save_it(tmp_path, capsys, encoding, newline):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/other.txt").write_text("--requirement=../requirements.txt\ndiscord.py\n")
    (path := tmp_path / "requirements.txt").write_text(FILE, encoding, newline=newline)
    assert list(read_requirements(path)) == [
        "einops==0.8.1",
        'pandas[excel, xml] >= 2, <3 ; python_version >= "3.9"',
        f"tabulate==0.9.0 {HASH} {HASH}",
        "discord.py",
        "last",
    ]
    assert capsys.readouterr().err == (
        f"npubolt: {path}:4: --extra-index-url is ignored: packages come from the server's index.\n"
    )


def test_a_comment_in_an_old_encoding_is_no_obstacle(tmp_path):
    (path := tmp_path / "requirements.txt").write_bytes("# 测试\neinops\n".encode("gbk"))
    assert list(read_requirements(path)) == ["einops"]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("-e .", "list its dependencies"),
        (".[dev]", "send the code"),
        ("git+https://me:secret@host.invalid/a.git#egg=a", "Give a name"),
        ("-c constraints.txt", "Put the versions"),
        ("-r absent.txt", "there is no file"),
        ("-r https://me:secret@host.invalid/r.txt", "by name"),
        ("--no-binary einops", "Only wheels"),
        ("--only-binary :all: einops", "its own line"),
        ("-i https://host.invalid/simple einops", "its own line"),
        ("einops=0.8", "einops==0.8.1"),
        ("einops pandas", "one package"),
        ("einops --config-settings a=b", "one package"),
    ],
)
def test_a_line_that_cannot_be_honoured_is_named(tmp_path, line, remedy):
    (path := tmp_path / "requirements.txt").write_text(f"# first\n{line}\n")
    with pytest.raises(BadInput, match=rf"requirements\.txt:2: .*{remedy}") as raised:
        list(read_requirements(path))
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(("name", "said"), [("absent.txt", "No such file"), ("pyproject.toml", "not a requirements")])
def test_a_wrong_file(tmp_path, name, said):
    with pytest.raises(BadInput, match=said):
        list(read_requirements(tmp_path / name))


@pytest.mark.parametrize(
    "text",
    [
        *("", "a @ https://host.invalid/a.whl", "a@file:a", "./a", "/a", "a.whl", "a-1.tar.gz", "a===../b", "a===${X}"),
        *("--no-deps", "-e a", "a\n--no-deps", "a\nb", "a --hash=md5:0", "a\0", "a; " + "(" * 5000),
    ],
)
def test_a_request_takes_only_names(text):
    with pytest.raises(ValidationError, match="Give "):
        JobSettings(requirements=[text])


def test_only_parsed_parts_are_passed_on():
    assert str(parse_requirement("A.tar.bz2 [X_y] (==1.*) ; os_name != '-r /etc'")) == "a-tar-bz2[x-y]==1.*"
