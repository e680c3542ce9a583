"""`npubolt exec`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from host import seeds
from host.local.run import LocalRun
from host.script import run_script
from npubolt.models.verdict import nothing_to_run


def run(local: LocalRun, script: Path, args: Sequence[str]) -> None:
    sys.argv = [str(script), *args]
    sys.path.insert(0, str(script.resolve().parent))
    seeds.seed()
    run_script(local.session, script.resolve())
    if not local.compiler.count and not local.verdict().errors:
        local.report(nothing_to_run(local.session.folder.name(script.resolve())))
