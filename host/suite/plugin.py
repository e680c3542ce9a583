"""The pytest plugin that reports each test as it ends."""

from collections.abc import Generator
from typing import Any

import pytest

from host.errors import explained
from host.session import Session
from host.stacks import Stacks
from npubolt.models.result import Finding, TestResult
from npubolt.models.verdict import describe

_EXCUSE = "It failed after a launch that compile_only did not run."


class WithoutXdist:
    """What suites that are written for pytest-xdist need in order to run in one process."""

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        # Only pytest's own plugins may have a lower-case short option, by this method.
        parser.getgroup("xdist")._addoption("-n", "--numprocesses", "--dist", dest="xdist_ignored")

    @pytest.fixture(scope="session")
    def worker_id(self) -> str:
        return "master"


class ResultsPlugin:
    def __init__(self, session: Session, stacks: Stacks) -> None:
        self._session, self._stacks = session, stacks
        self._result = TestResult(name="", outcome="passed")
        self._shared_launch_skipped = False
        """Whether `compile_only` skipped a launch on import or in a shared fixture, which later tests may rely on."""
        self.has_seen_failure = False

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        if isinstance(collector, pytest.Module):
            self._start(collector.nodeid)
        try:
            report = yield
            error = report.call.excinfo.value if report.failed else None
        except SystemExit as exit:  # pytest would end the whole run
            report, error = pytest.CollectReport(collector.nodeid, "failed", "The file called exit.", []), exit
        self._shared_launch_skipped |= self._session.launcher.has_skipped
        self.has_seen_failure |= report.failed
        if not report.passed and collector.nodeid not in self._session.assignment.done:
            self._session.reporter.begin_test(collector.nodeid)
            self._result = TestResult(name=collector.nodeid, outcome="passed")
            if error is None:
                self._skip(report.longrepr[2])
            else:
                self._fail(unwrapped(error))
            self._finish()
        self._session.reporter.leave_test()
        return report

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._start(nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, object, object]:
        value = yield
        if fixturedef.scope != "function":
            self._shared_launch_skipped |= self._session.launcher.has_skipped
        return value

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        self._result.seconds += report.duration
        self.has_seen_failure |= report.failed
        if report.skipped:
            self._skip(f"Expected to fail. {report.wasxfail}" if hasattr(report, "wasxfail") else report.longrepr[2])
        elif report.failed and call.excinfo is not None:
            self._fail(call.excinfo.value)
        elif report.failed:  # such as a strict xfail that passed
            self._result.outcome, self._result.message = "failed", self._session.folder.scrub(report.longreprtext)
        elif item.config.getoption("setuponly", False):
            self._skip("Only its fixtures were set up.")
        return report

    def pytest_runtest_logfinish(self) -> None:
        self._finish()

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, Any]:
        """No dots among what the tests print."""
        category, _, _ = yield
        return category, "", ""

    def _start(self, name: str) -> None:
        self._stacks.restart_clock()
        self._session.reporter.begin_test(name)
        self._session.launcher.begin_test(has_skipped=self._shared_launch_skipped)
        self._result = TestResult(name=name, outcome="passed")

    def _skip(self, reason: str) -> None:
        if self._result.outcome == "passed":
            self._result.outcome, self._result.message = "skipped", reason.removeprefix("Skipped: ").strip()

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, pytest.FixtureLookupError):
            file, index, _ = error.request.node.location
            message = error.msg or f"The test has no fixture or parameter called {error.argname!r}."
            explained(error, [Finding(kind="exception", message=message, file=file, line=(index or 0) + 1)])
        findings = self._session.report_uncaught(error)
        if not findings:
            self._skip(_EXCUSE)
        elif self._result.outcome != "failed":
            self._result.outcome, self._result.message = "failed", "\n".join(map(describe, findings))

    def _finish(self) -> None:
        self._session.flush()
        self._session.reporter.end_test(self._result)


def unwrapped(error: BaseException) -> BaseException:
    """pytest wraps what a file raised on import."""
    is_wrapper = isinstance(error, pytest.Collector.CollectError) or type(error).__name__ == "ConftestImportFailure"
    return error.__cause__ if is_wrapper and error.__cause__ else error
