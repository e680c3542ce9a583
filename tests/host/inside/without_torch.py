"""Runs a described launch in a process that cannot import torch. Artifacts go to the folder in its argument."""

import sys
from pathlib import Path

import psutil

from compiler.targets import TARGETS
from host import main
from npubolt.models.request import DEFAULT_TARGET, JobSettings
from worker.protocol import Assignment, Compiled
from worker.settings import WorkerSettings

scratch = Path(sys.argv[1])


class Worker:
    def compile(self, request):
        return Compiled.of(compiler.compile(request, scratch), index=0)

    def report(self, item):
        print(getattr(item, "kind", "launch"))


sys.modules["torch"] = None
main.preload()
print(psutil.Process().num_threads(), "thread")
# Only now, since it loads NumPy, which would start threads.
from compiler.pipeline import Compiler  # noqa: E402

compiler = Compiler(WorkerSettings().cache_dir)
launch = {"kernel": "fill", "args": [{"shape": [64], "dtype": "float32"}, 2.5, 64]}
settings = JobSettings(entry="kernels.py", launch=launch)
folder = Path(__file__).parent
main.run(
    Assignment(settings=settings, target=TARGETS[DEFAULT_TARGET], folder=folder, artifacts=scratch, threads=1), Worker()
)
