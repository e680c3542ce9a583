"""`npubolt exec`: a script in this process, with no server."""

import argparse
import os
from importlib.util import decode_source
from pathlib import Path

from npubolt import namespace
from npubolt.cli.terminal import Terminal
from npubolt.errors import BadInput
from npubolt.models.verdict import Verdict


def execute(arguments: argparse.Namespace) -> int:
    script: Path = arguments.script
    if not script.is_file() or script.suffix != ".py":
        raise BadInput(f"{str(script)!r} is not a Python file. For tests there is `pytest --npubolt`.")
    if not (namespace.ROOT / "host").is_dir():
        raise BadInput("`npubolt exec` needs the compiler and the simulator: install npubolt-server, not just npubolt.")
    # Findings go on the lines of files below this folder.
    root = Path(os.path.commonpath([Path.cwd(), script.resolve().parent]))
    local = namespace.load("host.local.run").LocalRun(root, arguments.target, arguments.toolchain, arguments.ignore)
    try:
        namespace.load("host.local.script").run(local, script, arguments.args)
    finally:
        local.close()
    verdict: Verdict = local.verdict()
    terminal = Terminal()
    for finding in verdict.findings:
        terminal.finding(finding, lambda name: _source(root / name))
    terminal.line("")
    terminal.table([[verdict.status, f"{script} on {local.summary()}"]])
    return verdict.exit_code


def _source(path: Path) -> str:
    try:
        return decode_source(path.read_bytes())
    except (OSError, SyntaxError, UnicodeDecodeError):
        return ""
