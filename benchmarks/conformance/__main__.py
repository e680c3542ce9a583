"""Submits triton-ascend's own tests and tutorials, unmodified, a job a file.

Run it as `python -m benchmarks.conformance CHECKOUT`. It exits 1 if the pass rate misses the target.
"""

import argparse
import signal
import sys
import time
from pathlib import Path

from benchmarks.conformance import report
from npubolt.models.result import Job
from tests.support.service import cancel_unfinished, service

TARGET_RATE = 0.95
SUITES = {"pytest_ut": "test_*.py", "tutorials": "*.py"}
FOLDERS = ("ascend/examples", "third_party/ascend/unittest", "third_party/ascend")
"""Where one release or another keeps them."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.conformance", description=__doc__)
    parser.add_argument("checkout", type=Path, help="of triton-ascend, at a commit that docs/conformance.md names")
    parser.add_argument("patterns", nargs="*", help="run only these files, even if they have a result: 'test_dot*'")
    parser.add_argument("--toolchain", help="the one to test, such as triton-3.6")
    parser.add_argument("--output", type=Path, help="a run resumes from this folder; one in build/ by default")
    parser.add_argument("--data", type=Path, help="keep the service's data, and so its compile cache, in this folder")
    parser.add_argument("--failed", action="store_true", help="run only the files whose saved job did not pass")
    parser.add_argument("--report", action="store_true", help="run nothing, and report on the saved jobs")
    parser.add_argument("--packages", type=Path, help="a folder of more packages for jobs; a tutorial needs matplotlib")
    parser.add_argument("--no-checks", action="store_true", help="turn the simulator's optional checks off")
    parser.add_argument("--seconds", type=int, default=1800, help="the time limit of a job")
    parser.add_argument("--gigabytes", type=int, default=20, help="the memory limit of a job")
    arguments = parser.parse_intermixed_args()
    arguments.output = arguments.output or Path("build/conformance", arguments.toolchain or "")
    return arguments


def saved_at(output: Path, file: Path) -> Path:
    return output / file.parent.name / f"{file.stem}.json"


def load(output: Path, file: Path) -> Job | None:
    path = saved_at(output, file)
    return Job.model_validate_json(path.read_bytes()) if path.exists() else None


def save(output: Path, file: Path, job: Job) -> None:
    path = saved_at(output, file)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(job.model_dump_json())
    partial.replace(path)


def is_wanted(file: Path, arguments: argparse.Namespace) -> bool:
    if arguments.report or (arguments.patterns and not any(map(file.match, arguments.patterns))):
        return False
    earlier = load(arguments.output, file)
    if arguments.failed:
        return earlier is not None and earlier.status != "passed"
    return earlier is None or bool(arguments.patterns)


def run(files: list[Path], arguments: argparse.Namespace) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the service is stopped too
    settings = {"slots": 1, "job_seconds": arguments.seconds, "job_memory_bytes": arguments.gigabytes * 10**9}
    if arguments.packages:
        settings["job_packages"] = arguments.packages
    if arguments.data:
        arguments.data.mkdir(parents=True, exist_ok=True)
        data = arguments.data.resolve()
        settings |= {"database_url": f"sqlite:///{data}/npubolt.db", "artifact_url": data / "artifacts"}
    with service(**settings) as client:
        cancel_unfinished(client)
        for number, file in enumerate(files, 1):
            started = time.perf_counter()
            job = client.wait(client.submit(file, toolchain=arguments.toolchain, checks=not arguments.no_checks).id)
            save(arguments.output, file, job)
            seconds = time.perf_counter() - started
            print(f"{number:3}/{len(files)} {file.name:48} {seconds:6.1f} s  {report.outline(job)}", flush=True)


def main() -> None:
    arguments = parse_arguments()
    suites = {
        name: sorted(file for folder in FOLDERS for file in (arguments.checkout / folder / name).glob(pattern))
        for name, pattern in SUITES.items()
    }
    if not all(suites.values()):
        sys.exit(f"{arguments.checkout} is not a checkout of triton-ascend: it lacks {' or '.join(SUITES)}.")
    if wanted := [file for files in suites.values() for file in files if is_wanted(file, arguments)]:
        run(wanted, arguments)
    jobs = {
        name: {file.name: job for file in files if (job := load(arguments.output, file))}
        for name, files in suites.items()
    }
    for name, files in suites.items():
        print(f"\n{name}: results of {len(jobs[name])} of {len(files)} files")
        report.print_suite(jobs[name])
    if report.pass_rate(jobs["pytest_ut"]) < TARGET_RATE:
        sys.exit(f"The pass rate misses the target of {TARGET_RATE:.0%}.")


if __name__ == "__main__":
    main()
