"""Sends a library's tests to the service, as `npubolt run pytest ...` does in its checkout."""

import subprocess
import time
from contextlib import chdir
from pathlib import Path

from benchmarks.libraries.catalogue import Library
from benchmarks.libraries.sample import Result
from npubolt.http.client import Client
from npubolt.models.result import UNFINISHED, Job


class Runner:
    def __init__(self, client: Client, checkouts: Path, toolchain: str | None, deadline: float) -> None:
        self._client, self._checkouts, self._toolchain, self._deadline = client, checkouts, toolchain, deadline
        self._commit = _commit_of(Path(__file__).parent)

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def stop(self) -> None:
        self._deadline = 0

    def collect(self, library: Library) -> list[str]:
        """A file that cannot be imported, or that skips itself, counts as one test."""
        if _commit_of(self._checkouts / library.name) != library.commit:
            raise SystemExit(f"Check out {library.commit} in {self._checkouts / library.name}.")
        job = self._job(library, [*library.tests, "-p", "listing", "--collect-only"])
        if "outputs/tests.txt" not in {artifact.name for artifact in self._client.artifacts(job.id)}:
            raise _stuck(library, job)
        listed = self._client.download(job.id, "outputs/tests.txt").decode().splitlines()
        return listed + [test.name for test in job.tests]

    def run(self, library: Library, tests: list[str]) -> list[Result]:
        """At the deadline, it returns the results of those that have ended."""
        job = self._job(library, [*tests, "-p", "tensor_cap", f"--most-elements={library.most_elements}"])
        results = [Result.of(test, job, self._commit) for test in job.tests if test.name in tests]
        if not results and self.has_time:
            raise _stuck(library, job)
        return results

    def _job(self, library: Library, arguments: list[str]) -> Job:
        with chdir(self._checkouts / library.name):
            job = self._client.submit(
                runner="pytest",
                args=[*arguments, *library.options],
                requirements=list(library.requirements),
                toolchain=self._toolchain,
            )
        while job.status in UNFINISHED:
            if not self.has_time:
                self._client.cancel(job.id)
            job = self._client.wait(job.id, 5)
        return job


def _commit_of(folder: Path) -> str:
    return subprocess.check_output(["git", "-C", folder, "rev-parse", "HEAD"], text=True)[:10]


def _stuck(library: Library, job: Job) -> SystemExit:
    return SystemExit("\n".join([f"{library.name} ran no test.", job.stdout, *(each.message for each in job.findings)]))
