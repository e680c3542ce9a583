"""Runs pytest in a child process, and again after the test that killed it."""

import faulthandler
import importlib.metadata
import os
import re
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pytest
from _pytest.config import default_plugins

from host.failures import placed
from host.imports import SITE_PACKAGES
from host.session import Session
from host.suite.journal import Entry, Journal
from host.suite.plugin import ResultsPlugin, WithoutXdist, unwrapped
from npubolt.models.result import Finding, SourceLine, TestResult

_CONFIG_FILES = ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_CRASH_FRAME = re.compile(r'File "(.*)", line (\d+)')


def warm_up_pytest() -> None:
    """pytest imports its built-in plugins only when it runs."""
    for name in default_plugins:
        importlib.import_module(f"_pytest.{name}")
    importlib.import_module("pdb")


@dataclass
class _Progress:
    """What the suite's processes have done between them."""

    results: list[TestResult] = field(default_factory=list)
    compiled: bool = False
    failed: bool = False


def run_suite(session: Session, entry: Path) -> None:
    session.reporter.begin_suite()
    progress = _Progress()
    while _run_until_crash(session, entry, progress):
        pass
    results = progress.results
    counts = Counter(result.outcome for result in results)
    if counts:
        print(", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items())))
    # What a file compiles on import does not make up for a selection that matched nothing.
    compiled = progress.compiled and (bool(results) or session.settings.select is None)
    if not (compiled or progress.failed or session.reporter.failed or counts["passed"] or counts["failed"]):
        session.reporter.report(Finding(kind="nothing-to-run", message=_why_nothing_ran(session, results)))


def _run_until_crash(session: Session, entry: Path, progress: _Progress) -> bool:
    """Adds to `progress`. Returns whether a crash left more to run."""
    reporter, done = session.reporter, {result.name for result in progress.results}
    with tempfile.TemporaryFile(buffering=0) as file, tempfile.TemporaryFile() as crash_log:
        journal = Journal(file)
        session.flush()
        child = os.fork()
        if child == 0:
            try:
                faulthandler.enable(crash_log, all_threads=False)
                code = _pytest(session, entry, ResultsPlugin(session, journal, done))
                journal.write(Entry(exit_code=code, compiled=session.compilations.any, failed=reporter.failed))
                session.flush()
            finally:
                os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        entries = journal.read()
        progress.results += [entry.result for entry in entries if entry.result]
        progress.compiled |= any(entry.compiled for entry in entries)
        progress.failed |= any(entry.failed for entry in entries)
        last = entries[-1] if entries else Entry()
        if last.exit_code is not None:
            return False
        death = placed(Finding(kind="exception", message=_death(status)), _crash_line(session, crash_log))
    if last.started is None or any(result.name == last.started for result in progress.results):
        reporter.report(death)
        return False
    reporter.begin_test(last.started)
    reporter.report(death)
    progress.results.append(reporter.end_test(TestResult(name=last.started, outcome="failed", message=death.message)))
    return not entry.is_file() or last.started != session.folder.name(entry)


def _pytest(session: Session, entry: Path, results: ResultsPlugin) -> int:
    root = session.folder.root
    arguments = [str(entry), f"--rootdir={root}", f"--confcutdir={root}", f"--config-file={_config_file(root, entry)}"]
    # The reporter says what failed, without this machine's paths; what tests print goes straight to the job's output.
    arguments += ["--capture=no", "--verbosity=-2", "--tb=no", "--no-header", "--no-summary", "--color=no"]
    arguments += ["-o", "verbosity_assertions=0", "-o", f"cache_dir={tempfile.gettempdir()}/pytest-cache"]
    arguments += ["--continue-on-collection-errors", "-p", "no:faulthandler", *_plugin_arguments()]
    if session.settings.select is not None:
        arguments.append(f"-k={session.settings.select}")
    code = pytest.main(arguments, plugins=[results, WithoutXdist(), _Startup(session)])
    ended = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
    if code not in ended and not session.reporter.failed:
        message = f"pytest stopped early, with status {int(code)}. The job's output says why."
        session.reporter.report(Finding(kind="exception", message=message))
    return int(code)


def _plugin_arguments() -> list[str]:
    """Loads the plugins that the operator or the job added. Those that came with the service take seconds to import."""
    added = importlib.metadata.distributions(path=[folder for folder in sys.path if folder not in SITE_PACKAGES])
    plugins = [plugin for package in added for plugin in package.entry_points.select(group="pytest11")]
    wanted = [f"-p{plugin.name}" for plugin in plugins if not plugin.module.startswith("xdist.")]
    return ["--disable-plugin-autoload", *wanted]


class _Startup:
    """Reports what stops pytest before any test: a broken conftest.py, configuration or selection."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_parse(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except Exception as error:
            self._session.report_uncaught(unwrapped(error))
            raise pytest.UsageError("pytest could not start") from None

    pytest_collection = pytest_cmdline_parse


def _config_file(root: Path, entry: Path) -> Path:
    """Left to itself, pytest would also search the folders above the job."""
    folders = [folder for folder in (entry, *entry.parents) if folder.is_relative_to(root)]
    for path in (folder / name for folder in folders for name in _CONFIG_FILES):
        if path.is_file() and ("pytest" in path.name or re.search(rb"^\[(tool[.:])?pytest", path.read_bytes(), re.M)):
            return path
    empty = root / "pytest.ini"
    empty.touch()
    return empty


def _death(status: int) -> str:
    if status >= 0:
        return f"The test process ended abruptly, with status {status}."
    hint = " It may have run out of memory." if -status == signal.SIGKILL else ""
    return f"The test process crashed: {signal.strsignal(-status)}.{hint}"


def _crash_line(session: Session, crash_log: IO[bytes]) -> SourceLine | None:
    crash_log.seek(0)
    # The log has the innermost frame first, and escapes what is not ASCII.
    for path, line in _CRASH_FRAME.findall(crash_log.read().decode("unicode_escape", errors="replace")):
        if file := session.folder.name(path):
            return SourceLine(file=file, line=int(line))
    return None


def _why_nothing_ran(session: Session, results: list[TestResult]) -> str:
    if results:
        return f"Every test was skipped, so nothing was compiled or tested. The first says: {results[0].message}"
    if session.settings.select is not None:
        return f"No test matches the selection {session.settings.select!r}, so nothing was tested."
    return (
        "pytest found no tests, so nothing was compiled or tested. Add test_ functions in files called test_*.py, or "
        "name a script as `entry`."
    )
