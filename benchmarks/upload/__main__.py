"""Times `npubolt run pytest TESTS` in five kernel libraries, up to the queued job, and counts the bytes that it sends.

Run it as `python -m benchmarks.upload FOLDER`, where FOLDER holds their checkouts. It exits 1 if a target is missed.
No test runs: the server has no worker. With `--team`, it keeps its data in PostgreSQL and MinIO.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.upload.meter import Meter
from tests.app.harness import TOKEN, running_api
from tests.support.servers import S3, Postgres

PREPARING_SECONDS, REPEAT_BYTES = 2, 1_000_000
TESTS = {
    "Liger-Kernel": "test/transformers",
    "flash-linear-attention": "tests/ops",
    "FlagGems": "tests",
    "vllm-ascend": "tests/e2e/nightly/single_node/ops/singlecard_ops/triton",
    "sgl-kernel-npu": "tests/python/sgl_kernel_npu",
}


class Run(NamedTuple):
    preparing: float
    """From the start of the process to its first submission."""
    queued: float
    sent: int
    files: int
    writing: float
    """What a worker takes to put the files into the job's folder."""


def run(api: Any, checkout: Path) -> Run:
    command = [sys.executable, "-P", "-m", "npubolt", "run", "--json", "pytest", TESTS[checkout.name]]
    with Meter(api.url) as meter, tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"NPUBOLT_URL": meter.url, "NPUBOLT_TOKEN": TOKEN}
        started = time.monotonic()
        with subprocess.Popen(command, cwd=checkout, env=env, stdout=subprocess.DEVNULL) as process:
            while not api.woken.acquire(timeout=0.1):
                if process.poll() is not None:
                    sys.exit(f"npubolt failed in {checkout}.")
            queued = time.monotonic()
            attempt = api.claim()
            attempt.write_files(Path(folder))
            written = time.monotonic()
            attempt.finish("passed")
        files = len(api.store.jobs.get(attempt.job_id).files)
        return Run(meter.first_post - started, queued - started, meter.sent, files, written - queued)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--team", action="store_true")
    arguments = parser.parse_args()
    is_met = True
    with ExitStack() as stack:
        settings: dict[str, Any] = {"lease_seconds": 3600}  # nothing renews it here
        if arguments.team:
            database, bucket = stack.enter_context(Postgres()), stack.enter_context(S3())
            os.environ.update(bucket.environment)
            settings |= {"database_url": database.new_database(), "artifact_url": bucket.url}
        api = stack.enter_context(running_api(Path(stack.enter_context(tempfile.TemporaryDirectory())), **settings))
        print(f"{'':23} files  before upload  first: MB  queued  repeat: MB  queued  worker's copy")
        for name in TESTS:
            first, repeat = (run(api, arguments.folder / name) for _ in range(2))
            print(
                f"{name:23}{first.files:6,}{first.preparing:13.2f} s{first.sent / 1e6:11.1f}{first.queued:6.1f} s"
                f"{repeat.sent / 1e6:12.2f}{repeat.queued:6.1f} s{repeat.writing:13.2f} s",
                flush=True,
            )
            is_met &= first.preparing < PREPARING_SECONDS and repeat.sent < REPEAT_BYTES
    print(f"Targets: under {PREPARING_SECONDS} s before the upload, and under {REPEAT_BYTES / 1e6:g} MB for a repeat.")
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
