"""A service of its own for a benchmark."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from npubolt.client import Client


@contextmanager
def service(cores: int | None = None, **settings: object) -> Iterator[Client]:
    """`cores` keeps it to that many processors. `settings` are NPUBOLT_* variables, in lower case."""
    processors = sorted(os.sched_getaffinity(0))[:cores]
    with tempfile.TemporaryDirectory() as folder:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NPUBOLT_")}
        environment |= {
            f"NPUBOLT_{name.upper()}": str(value) for name, value in (settings | {"data_dir": folder}).items()
        }
        command = [
            "taskset",
            "-c",
            ",".join(map(str, processors)),
            sys.executable,
            "-P",
            "-m",
            "app",
            "serve",
            "--port",
            "0",
        ]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                url = next(line for line in server.stdout if "listening on" in line).split()[-1]
                yield Client(url, Path(folder, "token").read_text().strip())
            finally:
                server.terminate()
