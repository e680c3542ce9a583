"""Says in words why a sandbox did not end well."""

import re
import signal
from pathlib import Path

from rich.filesize import decimal

from npubolt.models.capabilities import Limits
from npubolt.models.result import Finding
from worker.sandbox.meter import THREADS_PER_PROCESS, Resource
from worker.sandbox.process import Ending

OF_ONE_TEST = (None, "time", "memory", "processes")
"""A new sandbox has all of these again. The others are the whole job's."""


def of_job(ending: Ending, limits: Limits, who: str) -> Finding | None:
    """`who` is the script, or the test that was running."""
    if ending.exceeded == "time":
        advice = "Look for an endless loop, or use smaller inputs"
        return _limit(f"{who} ran for more than {limits.job_seconds} seconds", advice, "job_seconds")
    if ending.exceeded:
        return _overuse(who if ending.exceeded in OF_ONE_TEST else "The job", ending.exceeded, limits)
    if ending.exit_code < 0:
        return Finding(kind="exception", message=f"{who} was killed by {_signal(-ending.exit_code)}.")
    if ending.exit_code > 0:
        return Finding(kind="exception", message=f"{who} exited with status {ending.exit_code}.")
    return None


def of_long_suite(limits: Limits) -> Finding:
    advice = "Select fewer tests, or share them out with --shards"
    return _limit(f"The suite ran for more than {limits.suite_seconds:,} seconds", advice, "suite_seconds")


def of_unrun_tests(tests: list[str]) -> Finding:
    message = (
        f"pytest stopped before it had run {len(tests):,} of its tests, such as {tests[0][:500]}. "
        "Does a test, a plugin or conftest.py call pytest.exit?"
    )
    return Finding(kind="exception", message=message)


def of_other_tests(difference: str) -> Finding:
    message = (
        f"A shard found other tests than its job had collected, and was stopped. {difference}. Keep times, addresses "
        "and unseeded random values out of the tests' names, or leave --shards out."
    )
    return Finding(kind="exception", message=message)


def last_line(stack: bytes, folder: Path) -> dict[str, object]:
    """The `file` and `line` of the job's innermost frame in what faulthandler wrote, which has the main thread last."""
    text = stack.decode("unicode_escape", errors="replace").rpartition("Thread 0x")[2]
    frame = re.search(rf'File "{re.escape(str(folder))}/(.{{1,1024}})", line (\d{{1,9}})', text)
    return {"file": frame[1], "line": int(frame[2])} if frame else {}


def of_compilation(ending: Ending, output: str, limits: Limits) -> Finding:
    """For a compile sandbox that gave no result."""
    if ending.exceeded == "time":
        advice = "Long unrolled loops (tl.static_range) are the usual cause"
        return _limit(f"Compiling took more than {limits.compile_seconds} seconds", advice, "compile_seconds")
    if ending.exceeded:
        return _overuse("The compiler", ending.exceeded, limits)
    if ending.exit_code < 0:
        message = f"The compilation was killed by {_signal(-ending.exit_code)}.\n{output}"
        return Finding(kind="compiler-crash", origin="compiler", message=message.strip())
    return Finding(kind="service", message=f"npubolt failed to compile the kernel:\n{output}")


def _overuse(who: str, resource: Resource, limits: Limits) -> Finding:
    threads = limits.job_processes * THREADS_PER_PROCESS
    what, advice, setting = {
        "memory": (f"used more than {decimal(limits.job_memory_bytes)} of memory", "Use less", "job_memory_bytes"),
        "disk": (
            f"kept more than {decimal(limits.job_disk_bytes)} of files, or a folder that cannot be measured",
            "Write less",
            "job_disk_bytes",
        ),
        "processes": (
            f"ran more than {limits.job_processes} processes or {threads} threads at once",
            "Start fewer",
            "job_processes",
        ),
        "output": (f"printed more than {decimal(limits.output_bytes)}", "Print less", "output_bytes"),
    }[resource]
    return _limit(f"{who} {what}", advice, setting)


def _limit(what: str, advice: str, setting: str) -> Finding:
    message = f"{what}, and was stopped. {advice}; the operator can raise NPUBOLT_{setting.upper()}."
    return Finding(kind="limit", message=message)


def _signal(number: int) -> str:
    name = signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"
    return f"{name} ({signal.strsignal(number)})"
