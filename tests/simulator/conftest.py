import pytest

from compiler.pipeline import Compiler
from worker.settings import WorkerSettings


@pytest.fixture(scope="session")
def compiler():
    return Compiler(WorkerSettings().cache_dir)
