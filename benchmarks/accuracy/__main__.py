"""Compares the timing model with times measured on real chips.

    git clone https://github.com/shane-kshongmo/vTriton CHECKOUTS/vTriton
    git clone https://github.com/mindspore-ai/akg CHECKOUTS/akg
    python -m benchmarks.accuracy CHECKOUTS

Check out the commits that measured.toml names. Their code runs outside any sandbox, and needs 3 GB of memory.
Each kernel is predicted by a fit that left it out. Exits with 1 if a target is missed.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.accuracy.capture import capture, path_of
from benchmarks.accuracy.fit import Sample, fit
from benchmarks.accuracy.report import Prediction, report
from benchmarks.accuracy.rows import REPOSITORIES, ROWS
from simulator.timing.chips import CHIPS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--traces", type=Path, help="where to keep traces between runs (default: CHECKOUTS/traces)")
    arguments = parser.parse_args()
    checkouts = arguments.checkouts.resolve()
    for folder, repository in REPOSITORIES.items():
        head = subprocess.run(
            ["git", "-C", checkouts / folder, "rev-parse", "HEAD"], capture_output=True, text=True, check=False
        )
        if head.stdout.strip() != repository["commit"]:
            parser.error(f"{checkouts / folder} must be a checkout of {repository['name']} at {repository['commit']}")
    traces = (arguments.traces or checkouts / "traces").resolve()
    capture(ROWS, checkouts, traces)

    ran = [row for row in ROWS if path_of(row, traces).stat().st_size]
    samples = [Sample.load(row, path_of(row, traces)) for row in ran]
    fitted = [sample for sample in samples if sample.row.tier != "extra" and not sample.row.mixed]
    predictions = []
    for kernel in dict.fromkeys(row.kernel for row in ran):
        others = [sample for sample in fitted if sample.row.kernel != kernel]
        parameters = fit(others)
        predictions += [Prediction.of(sample, parameters, others) for sample in samples if sample.row.kernel == kernel]
    met = report(predictions, [row for row in ROWS if row not in ran])

    print("\n| Parameter | Fitted to all rows | In chips.py |\n|---|---:|---:|")
    for name, value in fit(fitted).items():
        print(f"| {name} | {value:.4g} | {getattr(CHIPS['Ascend910B3'], name):g} |")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
