"""A pytest plugin that writes the names of the collected tests to tests.txt."""

from pathlib import Path

import pytest


def pytest_collection_finish(session: pytest.Session) -> None:
    Path("tests.txt").write_text("".join(f"{item.nodeid}\n" for item in session.items))
