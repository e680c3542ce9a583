"""Compiles and simulates each measured row once, and keeps its traces: timing needs nothing else."""

import os
import pickle
import sys
import tempfile
from pathlib import Path

from benchmarks.accuracy.rows import Row
from compiler.request import CompileRequest
from host.entry import preload
from host.protocol import Compiled
from npubolt.models.request import JobSettings
from simulator.kernel import Kernel
from tests.support import DEFAULT, hosting
from tests.support.compiling import compile_ir, compiler

# No kernel here branches on its data, so zeros do.
_ONE_CONFIG = """
import torch, triton, measured
measured.{row.function}.configs = [triton.Config({row.config})]
measured.{row.wrapper}(*(torch.zeros(shape, dtype=torch.{row.dtype}, device="npu") for shape in {row.shapes}))
"""


class _Compiler:
    forms = None

    def compile(self, request: CompileRequest) -> Compiled:
        return Compiled.of(compile_ir(request.ir, **request.model_dump(exclude={"ir"})), index=0)


def path_of(row: Row, folder: Path) -> Path:
    return folder / f"{row.name}.traces"


def capture(rows: list[Row], checkouts: Path, folder: Path) -> None:
    """Runs the checkouts' code outside any sandbox. A row that was tried before is not tried again."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [row for row in rows if not path_of(row, folder).exists()]
    if not rows:
        return
    compiler()  # so that every child inherits it
    preload(DEFAULT.front_end)
    for row in rows:
        print(f"Simulating {row.name}", file=sys.stderr, flush=True)
        source = checkouts / row.repository / row.file
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "measured.py").write_text(source.read_text().replace(*row.rewrite))
            if child := os.fork():
                os.waitpid(child, 0)
                path_of(row, folder).touch()
                continue
            try:
                _run(row, Path(scratch), path_of(row, folder))
            finally:
                os._exit(0)


def _run(row: Row, job: Path, path: Path) -> None:
    launch = Kernel.launch

    def watched(kernel, grid, arguments, **options):
        outcome = launch(kernel, grid, arguments, **options | {"profile": True})
        if kernel.executable.kernel.startswith(row.function) and outcome.traces:
            path.write_bytes(pickle.dumps((kernel.executable.model_dump_json(), outcome.traces)))
        return outcome

    Kernel.launch = watched
    (job / "main.py").write_text(_ONE_CONFIG.format(row=row))
    os.chdir(job)
    entry = "main.py" if row.wrapper else "measured.py"
    settings = JobSettings(entry=entry, target=row.target, env=row.env, checks=False, profile=False)
    hosting.run(settings, job, _Compiler())
