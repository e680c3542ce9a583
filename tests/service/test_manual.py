"""The manual works as it is written. Each page is followed from the top, in a folder with a copy of the examples.

| Block | Is |
|---|---|
| `sh` | Run. `JOB` is the last job that the page submitted, and `OTHER` the one before |
| `python` | Run |
| `json` | Saved, under the name that ends the sentence before it |
| `text` | What the block before it printed. `...` skips anything, and so does the end of a line |
| `diagram`, `cpp` | Left alone |
"""

import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.paths import EXAMPLES, ROOT
from worker.settings import WorkerSettings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:`([^`\n]+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.M | re.S)
# A pattern for each command that is not run, with the reason, and what covers it instead.
NOT_RUN = {
    r"make run$|^source \.venv/": ("installs, and serves for good", "tests/conftest.py"),
    r"npubolt-server (serve|worker)\b": ("serves for good", "tests/team/test_faults.py"),
    r"^export NPUBOLT_URL=": ("names the reader's server", "tests/team/test_deployment.py"),
    r"^pg_dump |NPUBOLT_ARTIFACT_URL": ("needs a team's servers", "tests/team/test_backup.py"),
    r"^docker ": ("needs Docker", "tests/team/test_deployment.py"),
    r"^pip install ": ("installs", "tests/installs.sh"),
    r"^\.venv/bin/pip install ": ("installs packages for jobs", "tests/service/test_bad_input.py"),
    r" --with | --requirements ": ("needs a package index", "tests/packages/test_jobs.py"),
    r"^(apt-get|micromamba) ": ("installs", ".ci/run"),
    r"^git clone |python -m benchmarks\.": ("downloads, and takes many minutes", "benchmarks"),
    r"toolchain add |--toolchain ": ("downloads, or needs CANN", "tests/devices/test_toolchains.py"),
    r"set_env\.sh|--executor npu|^NPUBOLT_NPU_DEVICES=": ("needs a device", "tests/devices/test_hardware.py"),
}
PROGRAMS = {
    "npubolt-server toolchain": "worker.toolchain_command",
    "npubolt-server": "app.cli",
    "npubolt": "npubolt.cli.main",
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(block):
    return block.replace("\\\n", "").splitlines()


def is_run(command):
    return not any(re.search(pattern, command) for pattern in NOT_RUN)


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


class Reader:
    """A terminal beside a running service."""

    def __init__(self, service, folder):
        self.service, self.folder = service, folder
        self.jobs = []
        self.variables = {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "HOME": str(folder),
            "NPUBOLT_DATA_DIR": str(service.data_dir),
        }
        shutil.copytree(EXAMPLES, folder / "examples")

    def type(self, command):
        command = command.replace("http://127.0.0.1:8000", self.service.url)
        command = re.sub(r"\b(JOB|OTHER)\b", lambda word: self.jobs[-1 if word[0] == "JOB" else -2], command)
        if re.match(r"npubolt-server (?!token$|workers)", command):  # other tests share the service's people
            command = f"NPUBOLT_DATA_DIR=$HOME/data {command}"
        script = f"set -o allexport -o nounset\ntrap 'env -0 >$HOME/.variables' EXIT\n{command}"
        code = re.search(r"# exits (\d)$", command)
        printed = self.execute(["bash", "-c", script], int(code[1]) if code else 0)
        self.variables = dict(each.split("=", 1) for each in (self.folder / ".variables").read_text().split("\0")[:-1])
        if command.startswith("curl "):  # which exits with 0 whatever the answer
            refusals = re.findall(r'"status":(\d+|"failed"|"error")', printed)
            assert refusals == re.findall(r"# answers (\d+)$", command), (command, printed)
        if re.search(r"npubolt run |/jobs\?wait=", command):
            self.jobs.append(re.search(r"/jobs/(\w+)", printed)[1])
        return printed

    def execute(self, words, code=0):
        ran = subprocess.run(
            words, cwd=self.folder, env=self.variables, input="", capture_output=True, text=True, timeout=300
        )
        assert ran.returncode == code, (words[-1], ran.stdout, ran.stderr)
        return ran.stdout


def shape(text):
    """Without layout, and without what varies: the cache, addresses, ids, and decimal figures with their bars."""
    text = re.sub(r"compiled in \S+ s|cached|http://[\d.:]+|\b[0-9a-f]{16}\b|\d[\d,]*\.\d+", "~", text)
    return re.sub(r"[\s#]", "", text)


@each_page
def test_blocks(service, tmp_path, page):
    reader, printed = Reader(service, tmp_path), ""
    for name, language, block in BLOCK.findall(page.read_text()):
        match language:
            case "sh":
                printed = "".join(reader.type(command) for command in commands(block) if is_run(command))
            case "python":
                printed = reader.execute([sys.executable, "-c", block])
            case "json":
                assert name and page.read_text().count(name) > 1, f"No command uses this:\n{block}"
                (tmp_path / name).write_text(block)
            case "text":
                rest = shape(printed)
                for piece in filter(None, map(shape, re.split(r"\.\.\.|\n", block))):
                    _, found, rest = rest.partition(piece)
                    assert found, f"{piece} is not in its place in:\n{printed}"
            case _:
                assert language in ("diagram", "cpp"), f"This block needs a language:\n{block}"


@each_page
def test_our_commands_that_are_not_run_have_real_words_and_flags(page, monkeypatch, capsys):
    """Those in the prose too."""
    blocks = [block for _, language, block in BLOCK.findall(page.read_text()) if language == "sh"]
    not_run = [command.partition(" #")[0] for block in blocks for command in commands(block) if not is_run(command)]
    for command in [*not_run, *re.findall(r"`([^`\n]+)`", prose(page))]:
        if ours := re.search(rf"(?:^| )({'|'.join(PROGRAMS)})(?= |$)((?: [a-z]+(?= |$))*)(.*)", command):
            program, words, rest = ours.groups()
            monkeypatch.setattr(sys, "argv", [program, *words.split(), "--help"])
            with pytest.raises(SystemExit, match=r"^0$"):
                import_module(PROGRAMS[program]).main()
            flags = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
            assert set(flags.findall(rest)) <= set(flags.findall(capsys.readouterr().out)), command


@pytest.mark.parametrize("pattern", NOT_RUN)
def test_an_exception_is_needed_and_covered(pattern):
    blocks = [block for page in PAGES for _, _, block in BLOCK.findall(page.read_text())]
    assert any(re.search(pattern, command) for block in blocks for command in commands(block))
    assert (ROOT / NOT_RUN[pattern][1]).exists()


@each_page
def test_variables_are_read_by_something(page):
    elsewhere = {"url", "token", "torch_index"}
    elsewhere |= {*re.findall(r"\$\{NPUBOLT_(\w+)", (ROOT / "docker-compose.yml").read_text())}
    known = {name.upper() for name in (*WorkerSettings.model_fields, *elsewhere)}
    assert set(re.findall(r"NPUBOLT_(\w+)", page.read_text())) <= known


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_paths_in_the_checkout(page):
    folders = "app|benchmarks|client|compiler|examples|host|migrations|reference|simulator|store|tests|web|worker"
    assert [
        path for path in re.findall(rf"`((?:{folders})/[\w./-]*)`", prose(page)) if not (ROOT / path).exists()
    ] == []
