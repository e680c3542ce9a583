"""Sets a process up for one job, and picks the way to run its entry."""

import io
import os
import sys
import tempfile
from pathlib import Path

from host import packages, seeds
from host.described.mlir import run_mlir
from host.described.python import run_described
from host.imports import added_folders
from host.processes import semaphores
from host.script import run_script
from host.session import Session
from host.stacks import Stacks
from host.suite.detect import is_suite
from host.suite.runner import run_suite
from npubolt.files import is_python
from npubolt.models.request import JobSettings
from npubolt.models.result import Finding


def run_job(session: Session) -> None:
    settings = session.settings
    entry = session.folder.root / (settings.entry or ".")
    if session.assignment.packages:
        packages.activate(session.assignment.packages)
    _take_over_process(settings, session.folder.root, entry)
    stacks = Stacks(session.assignment.stack_file, session.assignment.seconds)
    try:
        if entry.is_file() and not is_python(entry.name):
            run_mlir(session, entry)
        elif settings.launch is not None:
            run_described(session, entry, settings.launch)
        elif is_suite(entry, settings):
            run_suite(session, entry, stacks)
        elif settings.shards:
            message = "`shards` splits a pytest suite, and this is a script. Leave --shards out, or name your tests."
            session.reporter.report(Finding(kind="nothing-to-run", file=settings.entry, message=message))
        else:
            sys.argv += settings.args
            run_script(session, entry)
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
    named = [str(root / part) for part in settings.env.get("PYTHONPATH", "").split(":") if part]
    sys.path[:0] = dict.fromkeys([*named, str(root)])
    # For the processes that the job starts.
    os.environ.update(PYTHONPATH=":".join(added_folders()), PYTHONDONTWRITEBYTECODE="1")
    if entry.is_file():
        sys.path.insert(0, str(entry.parent))
    semaphores.install(tempfile.mkdtemp(prefix="semaphores-"))
    seeds.seed()
