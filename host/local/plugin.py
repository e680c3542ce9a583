"""`pytest --npubolt`. pytest reports as usual, and a test during which an error was found fails."""

from collections.abc import Generator
from typing import Any

import pytest

from host import failures
from host.errors import explanation
from host.local.run import LocalRun
from host.suite.seeding import Seeding
from npubolt.models.result import Finding
from npubolt.models.verdict import NO_LAUNCH, describe, judge
from npubolt.wording import plain

_RESULTS = "npubolt"


class LocalPlugin:
    def __init__(self, run: LocalRun) -> None:
        self._run, self._reporter = run, run.session.reporter
        self._judged = 0
        """How many of the run's findings a report has answered for."""
        self._unclaimed: list[Finding] = []
        """Those that fail no test: advice, warnings, and errors outside tests."""
        self._summaries: list[str] = []
        self._launches = 0

    def pytest_configure(self, config: pytest.Config) -> None:
        config.pluginmanager.register(Seeding())

    def pytest_unconfigure(self) -> None:
        self._run.close()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._unclaimed += self._new_findings()
        self._reporter.begin_test(nodeid)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        verdict = judge(self._new_findings(), [], self._run.settings.ignore)
        errors = verdict.errors
        self._unclaimed += [finding for finding in verdict.findings if finding not in errors]
        if report.failed:
            raised = call.excinfo.value if call.excinfo else None
            errors += [each for cause in failures.causes(raised) for each in explanation(cause) or [] if each.file]
            if errors:
                report.sections.append(("npubolt", _text(errors)))
        elif errors:
            report.outcome, report.longrepr = "failed", _text(errors)
            vars(report).pop("wasxfail", None)
        return report

    def pytest_runtest_logfinish(self) -> None:
        self._reporter.leave_test()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """pytest-xdist's workers run the tests, and its controller sums up."""
        findings, launches, summary = getattr(node, "workeroutput", {}).get(_RESULTS, ([], 0, ""))
        self._unclaimed += map(Finding.model_validate_json, findings)
        self._launches += launches
        self._summaries.append(summary)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._unclaimed += self._new_findings()
        self._launches += self._run.launches
        if (output := getattr(session.config, "workeroutput", None)) is not None:
            output[_RESULTS] = [each.model_dump_json() for each in self._unclaimed], self._launches, self._run.summary()
        if session.exitstatus == pytest.ExitCode.OK:
            if not self._launches and not session.config.option.collectonly:
                self._unclaimed.append(NO_LAUNCH)
            session.exitstatus = judge(self._unclaimed, [], self._run.settings.ignore).exit_code

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("npubolt")
        for line in dict.fromkeys(f"{each.severity}: {plain(describe(each))}" for each in self._unclaimed):
            terminalreporter.line(line, red=line.startswith("error"), yellow=line.startswith("warning"))
        for summary in self._summaries or [self._run.summary()]:
            terminalreporter.line(summary)

    def _new_findings(self) -> list[Finding]:
        new = self._run.findings[self._judged :]
        self._judged += len(new)
        return new


def _text(errors: list[Finding]) -> str:
    return plain("\n".join(dict.fromkeys(map(describe, errors))))
