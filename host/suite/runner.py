"""Runs a job's suite under pytest. If a test ends the process, the worker starts another for the rest."""

import importlib.metadata
import os
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import default_plugins

from host.imports import added_folders
from host.session import Session
from host.stacks import Stacks
from host.suite.plugin import ResultsPlugin, WithoutXdist, unwrapped
from host.suite.seeding import Seeding
from host.suite.selection import Selection
from npubolt.files import pytest_config
from npubolt.models.result import Finding


def warm_up_pytest() -> None:
    """pytest imports its built-in plugins only when it runs."""
    for name in default_plugins:
        importlib.import_module(f"_pytest.{name}")
    importlib.import_module("pdb")


def run_suite(session: Session, entry: Path, stacks: Stacks) -> None:
    root, settings = session.folder.root, session.settings
    session.reporter.leave_test()
    # With no path, pytest goes by the configuration's `testpaths`.
    arguments = [str(entry)] if entry != root else []
    arguments += [f"--rootdir={root}", f"--confcutdir={root}", f"--config-file={_config_file(root, entry)}"]
    # Findings say what failed, without this machine's paths; what tests print goes straight to the job's output.
    arguments += ["--capture=no", "--verbosity=-2", "--tb=no", "--no-header", "--no-summary", "--color=no"]
    arguments += ["-o", "verbosity_assertions=0", "-o", f"cache_dir={tempfile.gettempdir()}/pytest-cache"]
    arguments += ["--continue-on-collection-errors", "-p", "no:faulthandler", *_plugin_arguments()]
    if settings.select is not None:
        arguments.append(f"-k={settings.select}")
    startup = _Startup(session)
    selection, results = Selection(session, entry), ResultsPlugin(session, stacks)
    code = pytest.main([*arguments, *settings.args], plugins=[selection, Seeding(), results, WithoutXdist(), startup])
    ended = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
    message = None
    if code not in ended or not selection.has_collected:
        is_explained = startup.has_failed or (code == pytest.ExitCode.TESTS_FAILED and results.has_seen_failure)
        message = None if is_explained else f"pytest stopped early, with status {int(code)}. The job's output says why."
    elif code == pytest.ExitCode.TESTS_FAILED and not results.has_seen_failure:
        message = "pytest ended with status 1, although no test failed. A plugin or conftest.py has failed the run."
    if message:
        session.reporter.report(Finding(kind="exception", message=message))
    session.reporter.end_suite()


def _plugin_arguments() -> list[str]:
    """Loads the plugins that the operator or the job added. Those that came with the service take seconds to import."""
    added = importlib.metadata.distributions(path=added_folders())
    plugins = [plugin for package in added for plugin in package.entry_points.select(group="pytest11")]
    wanted = [f"-p{plugin.name}" for plugin in plugins if not plugin.module.startswith("xdist.")]
    return ["--disable-plugin-autoload", *wanted]


class _Startup:
    """Reports what stops pytest before any test: a broken conftest.py, configuration or selection."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.has_failed = False

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_parse(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except Exception as error:
            self.has_failed = True
            self._session.report_uncaught(unwrapped(error))
            raise pytest.UsageError("pytest ran no test") from None

    pytest_collection = pytest_cmdline_parse


def _config_file(root: Path, entry: Path) -> Path:
    """Left to itself, pytest would also search the folders above the job."""
    folders = [folder for folder in (entry, *entry.parents) if folder.is_relative_to(root)]
    return pytest_config(folders) or Path(os.devnull)
