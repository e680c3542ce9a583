"""Runs a seeded sample of five kernel libraries' own tests through a service, in their untouched checkouts.

Run it as `python -m benchmarks.libraries CHECKOUTS`. It exits 1 if a library misses the target.
"""

import argparse
import math
import re
import signal
import sys
import time
from pathlib import Path

from benchmarks.libraries import report
from benchmarks.libraries.catalogue import LIBRARIES, Library
from benchmarks.libraries.runner import Runner
from benchmarks.libraries.sample import Sample
from tests.support.service import cancel_unfinished, service

_TEST_SECONDS = 120
_BATCH_SECONDS = 120
_FIRST_BATCH, _LARGEST_BATCH = 20, 100


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.libraries", description=__doc__)
    parser.add_argument("checkouts", type=Path, help="a folder that holds them, at the commits in catalogue.py")
    parser.add_argument("names", nargs="*", help="run only these libraries")
    parser.add_argument("--toolchain", help="the one to test, such as triton-3.6")
    parser.add_argument("--output", type=Path, help="a run resumes from this folder; one in build/ by default")
    parser.add_argument("--against", type=Path, help="another run's output, to compare the tests that both have run")
    parser.add_argument("--data", type=Path, help="the service's data and compile cache; OUTPUT/data by default")
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop then; the libraries share the time")
    parser.add_argument("--again", metavar="PATTERN", help="first rerun failed tests whose name or errors match")
    parser.add_argument("--report", action="store_true", help="run nothing, and report on the saved results")
    arguments = parser.parse_intermixed_args()
    arguments.output = arguments.output or Path("build/libraries", arguments.toolchain or "")
    return arguments


def run(samples: dict[Library, Sample], arguments: argparse.Namespace) -> None:
    data = (arguments.data or arguments.output / "data").resolve()
    data.mkdir(parents=True, exist_ok=True)
    plugins = Path(__file__).with_name("plugins")
    with service(slots=1, job_seconds=_TEST_SECONDS, data_dir=data, job_packages=plugins) as client:
        cancel_unfinished(client)
        deadline = time.monotonic() + 60 * arguments.minutes
        runner = Runner(client, arguments.checkouts.resolve(), arguments.toolchain, deadline)
        signal.signal(signal.SIGTERM, lambda *_: runner.stop())
        for library, sample in samples.items():
            if not sample.order:
                sample.set_tests(runner.collect(library))
            if arguments.again and (tests := _failed(sample, arguments.again)):
                sample.add(runner.run(library, tests))
        while runner.has_time and (unfinished := [each for each in samples if _next_batch(samples[each])]):
            library = min(unfinished, key=lambda each: samples[each].seconds)
            sample = samples[library]
            sample.add(runner.run(library, _next_batch(sample)))
            print(f"{library.name}: {len(sample.ran)} tests run in {sample.seconds:.0f} s", flush=True)


def _failed(sample: Sample, pattern: str) -> list[str]:
    failed = (each for each in sample.ran if each.outcome == "failed")
    return [each.test for each in failed if re.search(pattern, f"{each.test}\n{each.message}")]


def _next_batch(sample: Sample) -> list[str]:
    if len(sample.ran) >= report.SAMPLE_SIZE:
        return []
    affordable = int(_BATCH_SECONDS * len(sample.results) / sample.seconds) if sample.seconds else 0
    return sample.waiting[: min(max(affordable, _FIRST_BATCH), _LARGEST_BATCH)]


def main() -> None:
    arguments = parse_arguments()
    if unknown := set(arguments.names) - {library.name for library in LIBRARIES}:
        sys.exit(f"There is no library called {', '.join(unknown)}. See catalogue.py.")
    chosen = [library for library in LIBRARIES if library.name in arguments.names or not arguments.names]
    samples = {library: Sample(arguments.output.resolve() / library.name) for library in chosen}
    if not arguments.report:
        run(samples, arguments)
    for library, sample in samples.items():
        report.print_library(library.name, sample)
        if arguments.against:
            report.print_changes(Sample(arguments.against.resolve() / library.name), sample)
    if missed := [library.name for library, sample in samples.items() if not report.meets_target(library.name, sample)]:
        sys.exit(f"Too few tests were run, or too few are accounted for: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
