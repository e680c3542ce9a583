"""Sums up the jobs of a suite, given by file name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from npubolt.models.result import Finding, Job

_CAUSE_WIDTH = 150


@dataclass(frozen=True)
class Tally:
    outcome: str
    """passed, failed, skipped, or flagged: all its errors are ones that the simulator found in a kernel."""
    cause: str = ""


def tallies(job: Job) -> Iterator[Tally]:
    """One for each test. A script counts as one test, and so does a job's failure that no test accounts for."""
    errors = [found for found in job.findings if found.severity == "error"]
    for test in job.tests:
        if own := [error for error in errors if error.test == test.name]:
            yield Tally(_flagged_or_failed(own), _cause(own[0]))
        else:
            yield Tally(test.outcome, _in_general(test.message or ""))
    names = {test.name for test in job.tests}
    if others := [error for error in errors if error.test not in names and error.kind != "nothing-to-run"]:
        yield Tally(_flagged_or_failed(others), _cause(others[0]))
    elif job.status in ("error", "cancelled"):
        yield Tally("failed", f"the job ended as {job.status}")
    elif job.status == "passed" and not job.tests:
        yield Tally("passed")


def _flagged_or_failed(errors: list[Finding]) -> str:
    return "flagged" if all(error.program is not None for error in errors) else "failed"


def outline(job: Job) -> str:
    counts = Counter(tally.outcome for tally in tallies(job))
    return ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items())) or "nothing to run"


def pass_rate(jobs: Mapping[str, Job]) -> float:
    """Of the tests that are not skipped. A flagged test has not passed."""
    counts = _outcomes(jobs)
    return counts["passed"] / max(1, counts.total() - counts["skipped"])


def print_suite(jobs: Mapping[str, Job]) -> None:
    counts = _outcomes(jobs)
    summary = ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "flagged", "failed", "skipped"))
    print(f"  {summary}: {pass_rate(jobs):.1%} pass")
    launches = [launch for job in jobs.values() for launch in job.launches]
    seconds = sum(launch.simulator_seconds for launch in launches)
    print(f"  {len(launches)} launches, which the simulator ran in {seconds:.0f} s")
    if empty := [name for name, job in jobs.items() if not any(tallies(job))]:
        print(f"  Files that run nothing: {', '.join(empty)}")
    if stopped := [name for name, job in jobs.items() if any(f.kind == "limit" and not f.test for f in job.findings)]:
        print(f"  Files that a limit stopped, whose later tests are NOT counted: {', '.join(stopped)}")

    groups: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for name, job in jobs.items():
        for tally in tallies(job):
            if tally.outcome != "passed":
                groups[f"Tests {tally.outcome}, by cause"][tally.cause][name] += 1
        for found in job.findings:
            groups["Findings, by kind"][f"{found.kind} ({found.severity})"][name] += 1
    for title, group in sorted(groups.items(), reverse=True):
        print(f"\n  {title}")
        for label, files in sorted(group.items(), key=lambda item: -item[1].total()):
            print(f"  {files.total():5} {label}")
            print("        " + ", ".join(f"{name} ({count})" for name, count in files.items()))


def _outcomes(jobs: Mapping[str, Job]) -> Counter[str]:
    return Counter(tally.outcome for job in jobs.values() for tally in tallies(job))


def _cause(error: Finding) -> str:
    return f"{error.kind}: {_in_general(error.message)}"


def _in_general(message: str) -> str:
    """The first line without its numbers, so that like failures fall together."""
    return re.sub(r"\b\d[\d,]*(\.\d+)?\b", "N", message.strip().partition("\n")[0])[:_CAUSE_WIDTH]
