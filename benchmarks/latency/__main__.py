"""Times add.py on a warm service, with a fresh compile, against running the vendor's tools in a new process.

Run it as `python -m benchmarks.latency`. It exits 1 if the ratio of the medians misses the target.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from npubolt.http.client import Client
from tests.support import DEFAULT
from tests.support.service import service

TARGET_RATIO = 0.5
ROUNDS = 11
HERE = Path(__file__).parent
SCRIPT = HERE.parents[1] / "tests" / "cases" / "add.py"


def post(client: Client, no_cache: bool) -> None:
    job = client.submit(SCRIPT, no_cache=no_cache, wait=120)
    if job.status != "passed":
        sys.exit(f"The job is {job.status}: {job.findings}")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    with service() as client:
        ways: dict[str, Callable[[], object]] = {
            "new process, compile only": lambda: subprocess.run(
                [sys.executable, HERE / "direct.py"],
                env=os.environ | {"PYTHONPATH": str(DEFAULT.front_end.packages)},
                check=True,
            ),
            "service, fresh compile and run": lambda: post(client, no_cache=True),
            "service, cached compile and run": lambda: post(client, no_cache=False),
        }
        # The ways take turns, so that a change in the machine's load hits them alike. The first round only warms up.
        rounds = [[seconds(work) for work in ways.values()] for _ in range(1 + ROUNDS)][1:]
    times = list(zip(*rounds, strict=True))
    baseline, fresh, _ = medians = [statistics.median(column) for column in times]
    for way, column, median in zip(ways, times, medians, strict=True):
        print(f"{way:32} {median:6.3f} s ({min(column):.3f} to {max(column):.3f})   ratio {median / baseline:.2f}")
    if fresh / baseline > TARGET_RATIO:
        sys.exit(f"A fresh compile misses the target ratio of {TARGET_RATIO}.")


if __name__ == "__main__":
    main()
