"""Runs a seeded sample of a pytest suite on the simulator, and keeps each launch: inputs, dumps and results.

The suite runs outside the sandbox, so use only one that you trust. Left out are launches that the simulator cannot
start, those with over 64 MB of tensors, and those that a file has not finished after a minute.
"""

import ctypes
import os
import pickle
import random
import shutil
import signal
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import zstandard

from compiler.request import CompileRequest, CompileResult
from host.entry import preload
from host.protocol import Compiled
from npubolt.models.execution import Tensor
from npubolt.models.request import JobSettings
from simulator.kernel import Kernel
from tests.support import DEFAULT, hosting
from tests.support.compiling import compiler

TARGET = "Ascend910B4"
LARGEST_LAUNCH_BYTES = 64_000_000
SECONDS_PER_FILE = 60
_SAMPLER = """
import random

def pytest_collection_modifyitems(items):
    wanted = [item for item in items if not item.get_closest_marker("skip")]
    items[:] = random.Random(0).sample(wanted, min(len(wanted), {count}))
"""


@dataclass
class Capture:
    request: CompileRequest
    result: CompileResult
    grid: tuple[int, int, int]
    arguments: list
    before: dict[int, bytes]
    """Each storage, by its address."""
    after: dict[int, bytes]
    findings: list

    def save(self, path: Path) -> None:
        path.write_bytes(zstandard.compress(pickle.dumps(vars(self))))

    @classmethod
    def load(cls, path: Path) -> "Capture":
        return cls(**pickle.loads(zstandard.decompress(path.read_bytes())))


class Recorder:
    """Is the host's compile service, and watches the simulator's launches."""

    forms = None

    def __init__(self, scratch: Path, prefix: Path, count: int) -> None:
        self._scratch, self._prefix, self._count = scratch, prefix, count
        self._unseen: dict[int, tuple[CompileRequest, CompileResult]] = {}
        self._saved = 0

    def compile(self, request: CompileRequest) -> Compiled:
        if self._saved == self._count:
            os.killpg(0, signal.SIGKILL)
        result = compiler().compile(request, Path(tempfile.mkdtemp(dir=self._scratch)))
        self._unseen[id(result.executable)] = request, result
        return Compiled.of(result, index=0)

    def watch(self) -> None:
        launch = Kernel.launch

        def watched(kernel, grid, arguments, **options):
            buffers = [each for each in [*arguments, *options.get("reachable", ())] if isinstance(each, Tensor)]
            sizes = {buffer.storage_address: buffer.storage_bytes for buffer in buffers}
            compiled = self._unseen.pop(id(kernel.executable), None)
            if not compiled or sum(sizes.values()) > LARGEST_LAUNCH_BYTES:
                return launch(kernel, grid, arguments, **options)
            before = {address: ctypes.string_at(address, size) for address, size in sizes.items()}
            outcome = launch(kernel, grid, arguments, **options)
            after = {address: ctypes.string_at(address, size) for address, size in sizes.items()}
            request, result = compiled
            result = result.model_copy(update={"artifacts": {}, "executable": None})
            kept = [replace(each, owner=None) if isinstance(each, Tensor) else each for each in arguments]
            capture = Capture(request, result, grid, kept, before, after, outcome.findings)
            capture.save(self._prefix.with_suffix(f".{self._saved}.launch"))
            self._saved += 1
            return outcome

        Kernel.launch = watched


def capture(suite: Path, folder: Path, count: int) -> None:
    """Keeps up to `count` launches of each test file in `folder`. A file that was run before is not run again."""
    folder.mkdir(parents=True, exist_ok=True)
    files = [file for file in sorted(suite.glob("test_*.py")) if not (folder / f"{file.stem}.log").exists()]
    if not files:
        return
    compiler()  # once, for all the children
    preload(DEFAULT.front_end)
    with tempfile.TemporaryDirectory() as scratch:
        job = Path(shutil.copytree(suite, Path(scratch, "job")))
        (job / "conftest.py").write_text(_SAMPLER.format(count=count))
        for file in random.Random(0).sample(files, len(files)):
            if child := os.fork():
                os.waitpid(child, 0)
                continue
            try:
                os.setpgid(0, 0)
                signal.signal(signal.SIGALRM, lambda *_: os.killpg(0, signal.SIGKILL))
                signal.alarm(SECONDS_PER_FILE)
                log = (folder / f"{file.stem}.log").open("w")
                for stream in (sys.stdout, sys.stderr):
                    os.dup2(log.fileno(), stream.fileno())
                os.chdir(job)
                recorder = Recorder(Path(scratch), folder / file.stem, count)
                recorder.watch()
                settings = JobSettings(entry=file.name, target=TARGET)
                hosting.run(settings, job, recorder)
            finally:
                os._exit(0)
