"""The gate of `npubolt run --baseline`: whether a kernel's estimated time or UB use rose since another job."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from npubolt.errors import BadInput
from npubolt.http.client import Client
from npubolt.http.links import job_id
from npubolt.models.result import Finding, Job

RECOMPILED_LABEL = "recompiles"
"""The only label of a job that repeats another, so that it is never found as a baseline. Its value is that job's id."""
_RECOMPILATIONS = 3
_MOST_CANDIDATES = 300
_SAME_WORK = {"entry", "select", "options", "compile_only"}

Key = tuple[str, str | None, str, int]
"""The kernel, the test, the tensors, and which launch of those it is."""


@dataclass(frozen=True)
class Figures:
    compilation: int
    ub_bytes: int
    microseconds: float | None = None
    grid: tuple[int, int, int] | None = None
    varies: bool = False
    """The vendor's compiler gives different code on each run for kernels that use both kinds of core."""


@dataclass
class Change:
    key: Key
    before: Figures
    after: list[Figures]
    """From the job, and then from each recompilation."""
    unchanged: bool = False
    """Whether the compiler was given the same, and the grid is the same."""
    rises: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        kernel, test, tensors, _ = self.key
        return f"{kernel}({tensors})" + (f" in {test}" if test else "")

    @property
    def times(self) -> list[float]:
        return [each.microseconds for each in self.after if each.microseconds is not None]

    def describe_time(self) -> str:
        before = self.before.microseconds
        return _describe(before, self.times, "us") if before and self.times else "no estimate"

    def describe_memory(self) -> str:
        return _describe(self.before.ub_bytes / 1024, [each.ub_bytes / 1024 for each in self.after], "KiB of UB")


@dataclass(frozen=True)
class Verdict:
    baseline: Job
    changes: list[Change]
    unmatched: int
    """How many of the job's launches the baseline lacks."""

    def findings(self) -> list[Finding]:
        messages = (
            f"{each.title}: {'; '.join(each.rises)}, since {self.baseline.url}" for each in self.changes if each.rises
        )
        return [Finding(kind="regression", message=message) for message in dict.fromkeys(messages)]


@dataclass(frozen=True)
class Gate:
    client: Client
    baseline: str
    """A job's id or link, or a label as NAME=VALUE."""
    time_percent: float
    memory_percent: float

    def named_job(self) -> Job | None:
        is_label = "=" in self.baseline and "/jobs/" not in self.baseline
        return None if is_label else self.client.job(job_id(self.baseline))

    def judge(self, job: Job, recompile: Callable[[], Job]) -> Verdict:
        baseline = self.named_job() or self._newest(job)
        if baseline.target != job.target:
            raise BadInput(f"The baseline ran on {baseline.target}, and this job on {job.target}. Name it by a label.")
        old, new = _figures(baseline), _figures(job)
        changes = [Change(key, old[key], [figures]) for key, figures in new.items() if key in old]
        if not changes:
            raise BadInput(f"The baseline {baseline.url} has no launch of the same kernel, test and tensor shapes.")

        @cache
        def same_inputs(before: int, after: int) -> bool:
            return self.client.divergence(job.id, after, against=baseline.id, against_compilation=before).same_inputs

        suspects = [change for change in changes if any(self._rises(change))]
        for change in suspects:
            before, [after] = change.before, change.after
            change.unchanged = before.grid == after.grid and same_inputs(before.compilation, after.compilation)
        suspects = [change for change in suspects if not change.unchanged]
        for _ in range(_RECOMPILATIONS):
            if doubtful := [change for change in suspects if change.after[0].varies and any(self._rises(change))]:
                again = _figures(recompile())
                for change in doubtful:
                    change.after += [again[change.key]] if change.key in again else []
        for change in suspects:
            change.rises = list(self._rises(change))
        return Verdict(baseline, changes, len(new) - len(changes))

    def _rises(self, change: Change) -> Iterator[str]:
        """Those that even the best compilation shows."""
        before = change.before
        if (
            before.microseconds
            and change.times
            and min(change.times) > before.microseconds * (1 + self.time_percent / 100)
        ):
            yield change.describe_time()
        if min(each.ub_bytes for each in change.after) > before.ub_bytes * (1 + self.memory_percent / 100):
            yield change.describe_memory()

    def _newest(self, job: Job) -> Job:
        """The last job with the label that passed before this one, and did the same work."""
        wanted = {"project": job.project, "target": job.target, "name": job.name, "status": "passed"}
        for each in islice(self.client.jobs(label=[self.baseline], **wanted), _MOST_CANDIDATES):
            if each.name == job.name and each.created_at < job.created_at:
                found = self.client.job(each.id)
                if found.settings.model_dump(include=_SAME_WORK) == job.settings.model_dump(include=_SAME_WORK):
                    return found
        raise BadInput(
            f"There is no baseline: no earlier job named {job.name!r} passed on {job.target} with the label "
            f"{self.baseline} and the same options. Run this once with that label and without --baseline."
        )


def _figures(job: Job) -> dict[Key, Figures]:
    """Of the launches, or of the compilations if nothing ran."""
    ub_bytes = [compilation.memory.get("UB", 0) for compilation in job.compilations]
    found: list[tuple[tuple[str, str | None, str], Figures]] = [
        (
            (launch.kernel, launch.test, launch.tensors),
            Figures(
                launch.compilation,
                ub_bytes[launch.compilation],
                launch.estimated_us,
                launch.grid,
                _is_mixed(job, launch.compilation),
            ),
        )
        for launch in job.launches
        if not launch.tuning
    ] or [
        ((compilation.kernel, None, ""), Figures(index, ub_bytes[index], varies=_is_mixed(job, index)))
        for index, compilation in enumerate(job.compilations)
        if compilation.succeeded
    ]
    seen: Counter[tuple[str, str | None, str]] = Counter()
    figures = {}
    for work, each in found:
        figures[(*work, seen[work])] = each
        seen[work] += 1
    return figures


def _is_mixed(job: Job, compilation: int) -> bool:
    return {"UB", "L0C"} <= job.compilations[compilation].memory.keys()


def _describe(before: float, after: list[float], unit: str) -> str:
    text = f"{before:,.2f} -> {min(after):,.2f} {unit}" + (f" ({min(after) / before - 1:+.1%})" if before else "")
    return text + (f", up to {max(after):,.2f} in {len(after)} compilations" if len(after) > 1 else "")
