import contextlib
import textwrap
from dataclasses import dataclass

import pytest

from worker.sandbox import scratch
from worker.sandbox.orders import Setup
from worker.sandbox.policy import Budget, Policy
from worker.sandbox.warm_parent import WarmParent

BUDGET = Budget(seconds=30, memory_bytes=300_000_000, disk_bytes=5_000_000, processes=12, output_bytes=100_000)
RUNS_SNIPPETS = """
def warm_up():
    return lambda code, worker: exec("import os, signal, socket, subprocess, sys, time\\n" + code.decode(), locals())
"""


@dataclass
class Outcome:
    output: str
    exit_code: int
    exceeded: str | None


class Snippets:
    """Runs Python snippets in sandboxes. A snippet's channel is `worker`."""

    def __init__(self, folder, **policy):
        self.packages = folder / "packages"
        (self.packages / "data").mkdir(parents=True)
        (self.packages / "data" / "token").write_text("secret")
        (self.packages / "snippets.py").write_text(RUNS_SNIPPETS)
        self.folder = folder
        self.setup = Setup(
            warm_up="snippets:warm_up",
            policy=Policy(packages=[self.packages], hidden=[self.packages / "data"], **policy),
        )
        self.parent = WarmParent(self.setup)

    @contextlib.contextmanager
    def start(self, code, on_output=print, **budget):
        with (
            scratch.subfolder(self.folder) as folder,
            self.parent.start(folder, BUDGET.model_copy(update=budget), on_output) as sandbox,
        ):
            sandbox.channel.answer(textwrap.dedent(code).encode())
            yield sandbox

    def run(self, code, **budget):
        output = bytearray()
        with self.start(code, output.extend, **budget) as sandbox:
            ending = sandbox.wait()
        return Outcome(output.decode(), ending.exit_code, ending.exceeded)


@pytest.fixture(scope="session")
def snippets(tmp_path_factory):
    snippets = Snippets(tmp_path_factory.mktemp("sandboxes"))
    yield snippets
    snippets.parent.close()


@pytest.fixture(scope="session", params=[None, 1], ids=["this kernel", "first Landlock"])
def on_any_kernel(request, tmp_path_factory):
    snippets = Snippets(tmp_path_factory.mktemp("sandboxes"), landlock_abi=request.param)
    yield snippets
    snippets.parent.close()
