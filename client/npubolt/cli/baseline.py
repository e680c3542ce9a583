"""The gate of `npubolt run --baseline`: whether a kernel's estimated time or UB use rose since another job."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from npubolt.errors import BadInput
from npubolt.http.client import Client, wait_or_cancel
from npubolt.http.links import job_id
from npubolt.models.request import Inquiry
from npubolt.models.result import Finding, Job

RECOMPILED_LABEL = "recompiles"
"""The only label of a job that repeats another, whose id is its value. Baselines and trends leave it out."""
_RECOMPILATIONS = 3
_MOST_CANDIDATES = 300
_SAME_WORK = {"entry", "select", "args", "options", "compile_only"}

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


@dataclass(frozen=True)
class Spread:
    """One figure in each compilation of the two sides. The best of each are compared."""

    before: list[float]
    after: list[float]
    unit: str

    def rose(self, percent: float) -> bool:
        return min(self.after) > min(self.before) * (1 + percent / 100)

    def __str__(self) -> str:
        before, after = min(self.before), min(self.after)
        text = f"{before:,.2f} -> {after:,.2f} {self.unit}" + (f" ({after / before - 1:+.1%})" if before else "")
        if (max(self.before), max(self.after)) != (before, after):
            worst = f"{max(self.before):,.2f} -> {max(self.after):,.2f}"
            text += f", at worst {worst} in {len(self.after)} compilations each"
        return text


@dataclass
class Change:
    key: Key
    before: list[Figures]
    after: list[Figures]
    """Each side has its job's figures, and then those of equally many recompilations."""
    unchanged: bool = False
    """Whether the compiler was given the same, and the grid is the same."""
    rises: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        kernel, test, tensors, _ = self.key
        return f"{kernel}({tensors})" + (f" in {test}" if test else "")

    @property
    def varies(self) -> bool:
        return self.before[0].varies or self.after[0].varies

    @property
    def time(self) -> Spread | None:
        before, after = (
            [each.microseconds for each in side if each.microseconds] for side in (self.before, self.after)
        )
        return Spread(before, after, "us") if before and after else None

    @property
    def memory(self) -> Spread:
        before, after = ([each.ub_bytes / 1024 for each in side] for side in (self.before, self.after))
        return Spread(before, after, "KiB of UB")


@dataclass(frozen=True)
class Comparison:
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

    def compare(self, job: Job) -> Comparison:
        baseline = self.named_job() or self._newest(job)
        if baseline.target != job.target:
            raise BadInput(f"The baseline ran on {baseline.target}, and this job on {job.target}. Name it by a label.")
        if _is_timed(job) and not _is_timed(baseline):
            raise BadInput(
                f"The baseline {baseline.url} has no estimated times. Name another, or compare only the use of UB "
                "with --no-profile."
            )
        old, new = _figures(baseline), _figures(job)
        changes = [Change(key, [old[key]], [figures]) for key, figures in new.items() if key in old]
        unmatched = len(new) - len(changes)
        if not changes:
            raise BadInput(f"The baseline {baseline.url} has no launch of the same kernel, test and tensor shapes.")

        @cache
        def same_inputs(before: int, after: int) -> bool:
            return self.client.divergence(job.id, after, against=baseline.id, against_compilation=before).same_inputs

        # Where the compiler varies, luck can hide a rise as well as feign one.
        suspects = [change for change in changes if change.varies or self._rises(change)]
        for change in suspects:
            [before], [after] = change.before, change.after
            change.unchanged = before.grid == after.grid and same_inputs(before.compilation, after.compilation)
        suspects = [change for change in suspects if not change.unchanged]
        if doubtful := [change for change in suspects if change.varies]:
            rounds = zip(self._recompiled(baseline, job.project), self._recompiled(job, job.project), strict=True)
            for old, new in rounds:
                for change in doubtful:
                    if change.key in old and change.key in new:
                        change.before.append(old[change.key])
                        change.after.append(new[change.key])
        for change in suspects:
            change.rises = self._rises(change)
        return Comparison(baseline, changes, unmatched)

    def _rises(self, change: Change) -> list[str]:
        limits = (change.time, self.time_percent), (change.memory, self.memory_percent)
        return [str(spread) for spread, percent in limits if spread and spread.rose(percent)]

    def _recompiled(self, job: Job, project: str) -> Iterator[dict[Key, Figures]]:
        """Runs the files that the server kept, so that both sides are repeated in the same way."""
        settings = job.settings.model_dump(exclude={*Inquiry.model_fields}, exclude_defaults=True)
        settings.update(project=project, no_cache=True, checks=False, labels={RECOMPILED_LABEL: job.id})
        for _ in range(_RECOMPILATIONS):
            yield _figures(wait_or_cancel(self.client, self.client.resubmit(job, **settings)))

    def _newest(self, job: Job) -> Job:
        """The last job with the label that passed before this one, and did the same work.

        One with the same toolchain comes first. Only what was submitted counts, since anyone can rename a job.
        """
        name = job.settings.name or job.settings.entry
        wanted = {"project": job.project, "target": job.target, "text": name, "status": "passed"}
        others = []
        for each in islice(self.client.jobs(label=[self.baseline], **wanted), _MOST_CANDIDATES):
            if each.created_at < job.created_at:
                found = self.client.job(each.id)
                if _work(found) == _work(job) and (_is_timed(found) or not _is_timed(job)):
                    if _toolchains(found) == _toolchains(job):
                        return found
                    others.append(found)
        if others:
            return others[0]
        raise BadInput(
            f"There is no baseline: no earlier job that was submitted as {name!r} passed on {job.target} with the "
            f"label {self.baseline} and the same options and arguments. "
            "Run this once with that label and without --baseline."
        )


def _work(job: Job) -> dict[str, object]:
    return job.settings.model_dump(include=_SAME_WORK) | {"name": job.settings.name or job.settings.entry}


def _toolchains(job: Job) -> set[str | None]:
    return {each.toolchain for each in job.compilations}


def _is_timed(job: Job) -> bool:
    return any(launch.estimated_us is not None for launch in job.launches)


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
