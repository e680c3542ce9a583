"""Runs a described launch in a process that cannot import torch. Artifacts go to the folder in its argument."""

import sys
from pathlib import Path

import psutil

from host import entry
from host.protocol import Compiled
from npubolt.models.request import JobSettings
from tests.support import DEFAULT, hosting
from worker.settings import WorkerSettings

scratch = Path(sys.argv[1])


class Service:
    forms = None

    def compile(self, request):
        return Compiled.of(compiler.compile(request, scratch), index=0)


sys.modules["torch"] = None
entry.preload(DEFAULT.front_end)
print(psutil.Process().num_threads(), "thread")
# Only now, since it loads NumPy, which would start threads.
from compiler.pipeline import Compiler  # noqa: E402

compiler = Compiler(WorkerSettings().cache_dir, DEFAULT)
launch = {"kernel": "fill", "args": [{"shape": [64], "dtype": "float32"}, 2.5, 64]}
settings = JobSettings(entry="kernels.py", launch=launch)
hosting.run(settings, Path(__file__).parent, Service(), scratch)
