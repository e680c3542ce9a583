"""Gives each finding its line and its test, and passes it to the sink once."""

import os
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from host import failures
from host.folder import JobFolder
from host.protocol import Sink
from npubolt.models.result import Finding, Launch, SourceLine, TestResult
from npubolt.models.verdict import judge


class Reporter:
    def __init__(self, sink: Sink, folder: JobFolder, ignore: Collection[str]) -> None:
        self._sink, self._folder, self._ignore = sink, folder, ignore
        self._lock = threading.RLock()
        # Another thread may be reporting for a child process when the script forks.
        os.register_at_fork(
            before=self._lock.acquire, after_in_parent=self._lock.release, after_in_child=self._lock.release
        )
        self._reported: set[str] = set()
        self._test: str | None = None
        self._fallback_line: SourceLine | None = None

    def report(self, finding: Finding) -> None:
        with self._lock:
            for new in self._new([finding]):
                self._sink.report(new)

    def launched(self, launch: Launch, findings: Sequence[Finding]) -> None:
        with self._lock:
            own = [finding.model_copy(update={"compilation": launch.compilation}) for finding in findings]
            self._sink.launched(launch.model_copy(update={"test": self._test}), self._new(own))

    def errors_among(self, findings: Sequence[Finding]) -> list[Finding]:
        """Those that fail the job, on their lines."""
        return [self._placed(error) for error in judge(findings, [], self._ignore).errors]

    def collected(self, tests: Sequence[str]) -> list[int]:
        """The positions of those to run."""
        return self._sink.collected(tests).positions

    def end_suite(self) -> None:
        self._sink.end_suite()

    def begin_test(self, name: str) -> None:
        self._test = name
        self._sink.running(name)

    def end_test(self, result: TestResult) -> None:
        self._sink.report(result)
        self.leave_test()

    def leave_test(self) -> None:
        self._test = None
        self._sink.running(None)

    @contextmanager
    def falling_back_on(self, line: SourceLine | None) -> Iterator[None]:
        """In the block, findings without a place go to `line` when none of the user's code is running."""
        outer, self._fallback_line = self._fallback_line, line
        try:
            yield
        finally:
            self._fallback_line = outer

    def _placed(self, finding: Finding) -> Finding:
        return finding if finding.file else failures.placed(finding, self._folder.current_line() or self._fallback_line)

    def _new(self, findings: Sequence[Finding]) -> list[Finding]:
        """Those not yet reported. An error is new once in each test."""
        new = []
        for finding in findings:
            finding = self._placed(finding).model_copy(update={"test": self._test})
            incidental = {"compilation", "ignored"} | (set() if finding.severity == "error" else {"test"})
            if finding.program is not None:  # later launches repeat a kernel's fault with other programs and addresses
                incidental |= {"message", "count", "program", "core", "step"}
            if (key := finding.model_dump_json(exclude=incidental)) not in self._reported:
                self._reported.add(key)
                new.append(finding)
        return new
