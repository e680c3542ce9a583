"""The pytest plugin that decides which tests this process runs."""

from collections.abc import Collection
from pathlib import Path

import pytest

from host.folder import JobFolder


class Selection:
    def __init__(self, folder: JobFolder, entry: Path, done: Collection[str]) -> None:
        """`done` has the tests and files that an earlier process ran or died in."""
        self._folder, self._entry, self._done = folder, entry, set(done)

    def pytest_configure(self, config: pytest.Config) -> None:
        """Only pytest can tell which of the job's arguments are paths. Those in the entry narrow it."""
        others = [argument for argument in config.args if argument != str(self._entry)]
        if any((self._folder.root / each.partition("::")[0]).is_relative_to(self._entry) for each in others):
            config.args = others

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        is_done = isinstance(collector, pytest.Module) and collector.nodeid in self._done
        return pytest.CollectReport(collector.nodeid, "passed", None, []) if is_done else None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if item.nodeid not in self._done]
