"""Sums up a library's sample, with the causes in causes.toml."""

import re
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from benchmarks.libraries.sample import Result, Sample

SAMPLE_SIZE = 300
TARGET_RATE = 0.95
_NOT_OURS = ("library", "vendor")


class Cause(BaseModel, frozen=True, extra="forbid"):
    library: str
    fault: Literal["library", "vendor", "version", "left out", "limit", "npubolt", "unknown"]
    tests: str
    errors: str
    summary: str
    evidence: str

    def explains(self, result: Result) -> bool:
        return bool(re.search(self.tests, result.test) and re.search(self.errors, result.message))


@cache
def _causes() -> list[Cause]:
    return [Cause(**each) for each in tomllib.loads(Path(__file__).with_name("causes.toml").read_text())["cause"]]


def cause_of(library: str, result: Result) -> Cause | None:
    return next((cause for cause in _causes() if cause.library == library and cause.explains(result)), None)


def _accounted_for(library: str, sample: Sample) -> int:
    causes = (cause_of(library, result) for result in sample.ran if result.outcome == "failed")
    passed = sum(result.outcome == "passed" for result in sample.ran)
    return passed + sum(cause is not None and cause.fault in _NOT_OURS for cause in causes)


def meets_target(library: str, sample: Sample) -> bool:
    is_complete = len(sample.ran) >= SAMPLE_SIZE or (bool(sample.order) and not sample.waiting)
    return is_complete and _accounted_for(library, sample) >= TARGET_RATE * len(sample.ran)


def print_library(library: str, sample: Sample) -> None:
    counts, ran = Counter(result.outcome for result in sample.results.values()), len(sample.ran)
    launching = sum(result.outcome == "passed" and result.launches > 0 for result in sample.ran)
    drawn, files = ({test.partition("::")[0] for test in tests} for tests in (sample.results, sample.order))
    print(f"\n{library}: {len(sample.results)} of {len(sample.order)} tests, from {len(drawn)} of {len(files)} files")
    print(f"  {ran} run, {counts['skipped']} skipped by the library, {counts['capped']} over the cap on tensors")
    print(f"  Pass: {_share(counts['passed'], ran)}")
    print(f"  Pass, or fail by a fault of the library or the compiler: {_share(_accounted_for(library, sample), ran)}")
    print(f"  Passes that launched a kernel: {_share(launching, counts['passed'])}")
    failed = {result.test: cause_of(library, result) for result in sample.ran if result.outcome == "failed"}
    for cause, count in Counter(filter(None, failed.values())).most_common():
        print(f"  {count:5} {cause.fault}: {cause.summary}")
    for test in (test for test, cause in failed.items() if cause is None):
        first_line = sample.results[test].message.partition("\n")[0]
        print(f"  Not examined: {test}: {first_line[:200]}")


def print_changes(before: Sample, after: Sample) -> None:
    earlier = {result.test: result.outcome for result in before.ran}
    pairs = Counter((earlier[result.test], result.outcome) for result in after.ran if result.test in earlier)
    listed = (f"{count} {old} -> {new}" for (old, new), count in sorted(pairs.items()))
    print(f"  Of the {pairs.total()} that both have run: {', '.join(listed)}")


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"
