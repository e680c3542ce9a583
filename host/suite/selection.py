"""The pytest plugin that decides which tests this process runs."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from host.session import Session


class Selection:
    def __init__(self, session: Session, entry: Path) -> None:
        self._folder, self._entry, self._done = session.folder, entry, session.assignment.done
        self._reporter = session.reporter
        self.has_collected = False

    def pytest_configure(self, config: pytest.Config) -> None:
        """Only pytest can tell which of the job's arguments are paths. Those in the entry narrow it."""
        others = [argument for argument in config.args if argument != str(self._entry)]
        if any((self._folder.root / each.partition("::")[0]).is_relative_to(self._entry) for each in others):
            config.args = others

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        is_done = isinstance(collector, pytest.Module) and collector.nodeid in self._done
        return pytest.CollectReport(collector.nodeid, "passed", None, []) if is_done else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        """By now no plugin adds or removes tests. Other shards and earlier processes have some of them."""
        self.has_collected = True
        if not session.config.option.collectonly:
            positions = self._reporter.collected([item.nodeid for item in session.items])
            session.items[:] = [session.items[position] for position in positions]
        return (yield)
