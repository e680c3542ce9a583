"""The order in which a library's tests are run, and the results so far."""

import random
from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from npubolt.models.result import Job, TestResult

SEED = 0
Outcome = Literal["passed", "failed", "skipped", "capped"]


class Result(BaseModel):
    test: str
    outcome: Outcome
    seconds: float
    launches: int
    message: str
    """Every error of a failed test, or the reason for a skip."""
    commit: str
    """npubolt's."""

    @classmethod
    def of(cls, test: TestResult, job: Job, commit: str) -> "Result":
        errors = [found for found in job.findings if found.test == test.name and found.severity == "error"]
        message = "\n".join(f"{each.file}:{each.line}: {each.kind}: {each.message}" for each in errors) or test.message
        outcome: Outcome = "failed" if errors else test.outcome
        return cls(
            test=test.name,
            outcome="capped" if outcome == "skipped" and "Over the cap on tensors" in str(message) else outcome,
            seconds=test.seconds,
            launches=test.launches or 0,
            message=message or "",
            commit=commit,
        )


def shuffled(tests: Iterable[str]) -> list[str]:
    """Each round takes a random test from every file that has one left, so that no large file crowds out the rest."""
    generator = random.Random(SEED)
    files = defaultdict(list)
    for test in sorted(set(tests)):
        files[test.partition("::")[0]].append(test)
    rounds = zip_longest(*(generator.sample(own, len(own)) for own in files.values()))
    return [test for drawn in rounds for test in generator.sample(drawn, len(drawn)) if test]


class Sample:
    """Kept in a folder, from which a run resumes."""

    def __init__(self, folder: Path) -> None:
        self._listing, self._results = folder / "tests.txt", folder / "results.jsonl"
        self.order = shuffled(_lines(self._listing))
        self.results = {result.test: result for result in map(Result.model_validate_json, _lines(self._results))}

    def set_tests(self, tests: list[str]) -> None:
        self._listing.parent.mkdir(parents=True, exist_ok=True)
        self._listing.write_text("".join(f"{test}\n" for test in tests))
        self.order = shuffled(tests)

    def add(self, results: list[Result]) -> None:
        with self._results.open("a") as file:
            file.writelines(f"{result.model_dump_json()}\n" for result in results)
        self.results |= {result.test: result for result in results}

    @property
    def ran(self) -> list[Result]:
        return [result for result in self.results.values() if result.outcome in ("passed", "failed")]

    @property
    def waiting(self) -> list[str]:
        return [test for test in self.order if test not in self.results]

    @property
    def seconds(self) -> float:
        return sum(result.seconds for result in self.results.values())


def _lines(path: Path) -> list[str]:
    return path.read_text().split("\n")[:-1] if path.exists() else []
