"""Sets a process up for one job, and picks the way to run its entry."""

import io
import os
import sys
from pathlib import Path

from host import seeds
from host.described.mlir import run_mlir
from host.described.python import run_described
from host.script import run_script
from host.session import Session
from host.suite.detect import has_tests
from host.suite.runner import run_suite
from npubolt.files import is_python
from npubolt.models.request import JobSettings
from npubolt.models.result import Finding


def run_job(session: Session) -> None:
    settings = session.settings
    entry = session.folder.root / (settings.entry or ".")
    _take_over_process(settings, session.folder.root, entry)
    try:
        if entry.is_file() and not is_python(entry.name):
            run_mlir(session, entry)
        elif settings.launch is not None:
            run_described(session, entry, settings.launch)
        elif entry.is_dir() or settings.select is not None or has_tests(entry):
            run_suite(session, entry)
        else:
            run_script(session, entry)
            if not session.compilations.any and not session.reporter.failed:
                session.reporter.report(_nothing_launched(session.folder.name(entry)))
    finally:
        session.flush()


def _take_over_process(settings: JobSettings, root: Path, entry: Path) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # By lines, so that output is live, in order, and survives a crash.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    os.environ.update(settings.env)
    sys.dont_write_bytecode = True
    sys.argv = [settings.entry or "."]
    search = [entry.parent] if entry.is_file() else []
    search += [root / part for part in settings.env.get("PYTHONPATH", "").split(":") if part]
    sys.path[:0] = dict.fromkeys(str(folder) for folder in [*search, root])
    seeds.seed()


def _nothing_launched(file: str | None) -> Finding:
    return Finding(
        kind="nothing-to-run",
        file=file,
        message="The script ended without launching a kernel, so nothing was compiled or tested. Call one, as in "
        "kernel[grid](...), add a test_ function that does, or describe its arguments in `launch`.",
    )
