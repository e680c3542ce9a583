"""The pytest plugin that gives a test the same data whichever tests run before it."""

import zlib
from collections.abc import Generator
from typing import Any

import pytest

from host import seeds


class Seeding:
    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            seeds.seed()

    def pytest_runtest_logstart(self) -> None:
        seeds.seed()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, object, object]:
        if fixturedef.scope == "function":
            return (yield)
        # A shared fixture is made during whichever test comes first, and must not change that test's data.
        with seeds.separately_seeded(zlib.crc32(fixturedef.argname.encode())):
            return (yield)
