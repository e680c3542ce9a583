"""Times launches on the simulator, side by side with Triton's interpreter and NumPy.

The argument is a folder with upstream Triton, whose interpreter is much faster at reductions than triton-ascend's:
    pip install --no-deps --target FOLDER triton==3.2.0 numpy==2.2.6
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

from npubolt.http.client import Client
from tests.support import DEFAULT
from tests.support.service import service

WORKLOADS = Path(__file__).with_name("workloads.py")
PLAIN = {"checks": False, "profile": False}
Results = dict[str, dict[str, float]]


def parse(output: str) -> Results:
    rows = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    return {row.pop("name"): row for row in rows}


def outside(engine: str, **variables: str) -> Results:
    # Settings that hold OpenBLAS to an older processor's kernels would flatter us.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    environment |= {"ENGINE": engine, "OPENBLAS_NUM_THREADS": "1", **variables}
    return parse(subprocess.check_output([sys.executable, WORKLOADS], env=environment, text=True))


def simulated(client: Client, env: dict[str, str] | None = None, **settings: bool) -> Results:
    job = client.submit(WORKLOADS, env=env or {}, wait=600, **settings)
    assert job.status == "passed", (job.findings, job.stdout)
    return parse(job.stdout)


def main(upstream: str) -> None:
    interpreter = outside("interpreter", TRITON_INTERPRET="1", PYTHONPATH=upstream)
    numpy = outside("numpy", PYTHONPATH=str(DEFAULT.front_end.packages))
    with service(cores=1) as client:
        plain, checked, default = simulated(client, **PLAIN), simulated(client, profile=False), simulated(client)
        # A job for each, since memory is measured by the process's peak.
        large = {name: simulated(client, {"SCALE": "10", "ONLY": name}, **PLAIN)[name] for name in plain}
        gigabyte = simulated(client, {"SCALE": "43", "ONLY": "int64 multiply"})["int64 multiply"]
    with service(cores=2) as client:
        threaded, large_threaded = simulated(client, **PLAIN), simulated(client, {"SCALE": "10"}, **PLAIN)

    def ratios(slow: Results, fast: Results) -> list[float]:
        return [slow[name]["seconds"] / fast[name]["seconds"] for name in plain]

    columns = {
        "interp. ms": [1000 * row["seconds"] for row in interpreter.values()],
        "plain ms": [1000 * row["seconds"] for row in plain.values()],
        "x plain": ratios(interpreter, plain),
        "x checks": ratios(interpreter, checked),
        "x default": ratios(interpreter, default),
        "x first": [interpreter[name]["seconds"] / default[name]["first"] for name in plain],
        "/ NumPy": ratios(plain, numpy),
        "2 threads": ratios(plain, threaded),
        "10x size": ratios(large, plain),
        "10x, 2 thr": ratios(large, large_threaded),
    }
    print(f"{'':16}", *(f"{title:>10}" for title in [*columns, "10x MB"]))
    for row, name in enumerate(plain):
        print(
            f"{name:16}", *(f"{column[row]:10.2f}" for column in columns.values()), f"{large[name]['megabytes']:10.0f}"
        )
    print(f"{'geometric mean':16}", *(f"{geometric_mean(column):10.2f}" for column in columns.values()))
    print(f"int64 multiply over 1.08 GB of tensors, with checks and profile: {gigabyte['megabytes']:.0f} MB more")


if __name__ == "__main__":
    main(*sys.argv[1:])
