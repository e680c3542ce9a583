"""The commands of the README and of the tour work as they are written, and the manual's links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The `service` fixture stands for these.
SETTING_UP = ("make run", "source .venv/bin/activate")


@pytest.mark.parametrize("page", ["README.md", "docs/tour.md"])
def test_commands(service, page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.S)
    commands = [line for block in blocks for line in block.replace("\\\n", "").splitlines() if line not in SETTING_UP]
    environment = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "NPUBOLT_DATA_DIR": str(service.data_dir),
    }
    assert commands
    for command in commands:
        if "JOB" in command:
            command = command.replace("JOB", next(service.client.jobs()).id)
        command = command.replace("http://127.0.0.1:8000", service.url)
        ran = subprocess.run(["bash", "-c", command], cwd=ROOT, env=environment, capture_output=True, text=True)
        assert ran.returncode == command.endswith("# exits 1"), (command, ran.stdout, ran.stderr)
        assert not command.startswith("curl") or '"status":"passed"' in ran.stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
