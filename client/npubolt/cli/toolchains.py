"""What changes for each kernel from one toolchain to the next, among jobs that differ in nothing else."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from npubolt.models.result import Job

ASPECTS = ("Compiles", "Findings", "UB", "Estimated time")
_ABSENT = "not reached"


@dataclass(frozen=True)
class KernelChanges:
    title: str
    rows: list[list[str]]
    """A kernel's name, and a text for each of ASPECTS."""


def compare(jobs: Sequence[Job]) -> list[KernelChanges]:
    """One for each target and set of options that ran on several toolchains."""
    groups = defaultdict(list)
    for job in jobs:
        groups[job.target, *(f"{name}={value}" for name, value in job.settings.options.items())].append(job)
    found = []
    for setting, alike in groups.items():
        if len(alike) > 1:
            kernels = dict.fromkeys(each.kernel for job in alike for each in job.compilations)
            sides = [_aspects(job) for job in alike]
            rows = [_row(kernel, [side.get(kernel) for side in sides]) for kernel in kernels]
            toolchains = " -> ".join(str(job.settings.toolchain) for job in alike)
            found.append(KernelChanges(f"{toolchains} on {', '.join(setting)}", rows))
    return found


def _row(kernel: str, sides: list[tuple[str, ...] | None]) -> list[str]:
    aspects = zip(*(side or (_ABSENT, *"-" * (len(ASPECTS) - 1)) for side in sides), strict=True)
    return [kernel, *(values[0] if len(set(values)) == 1 else " -> ".join(values) for values in aspects)]


def _aspects(job: Job) -> dict[str, tuple[str, ...]]:
    """Trials of an autotuner count only for a kernel that was never launched."""
    compiled, launches, findings = defaultdict(list), defaultdict(list), defaultdict(list)
    for compilation in job.compilations:
        compiled[compilation.kernel].append(compilation)
    for launch in job.launches:
        if not launch.tuning:
            launches[job.compilations[launch.compilation].kernel].append(launch)
    for finding in job.findings:
        if finding.compilation is not None and finding.severity != "advice":
            findings[job.compilations[finding.compilation].kernel].append(finding)
    aspects: dict[str, tuple[str, ...]] = {}
    for kernel, compilations in compiled.items():
        blamed = [job.compilations[each.compilation or 0] for each in findings[kernel] if each.severity == "error"]
        compiles = any(each.succeeded for each in compilations) and all(each.succeeded for each in blamed)
        used = blamed + [job.compilations[each.compilation] for each in launches[kernel]] or compilations
        memory = max(each.memory.get("UB", 0) for each in used)
        times = [each.estimated_us for each in launches[kernel] if each.estimated_us]
        time = f"{sum(times):,.2f} us" + f" in {len(times):,} launches" * (len(times) > 1) if times else "-"
        kinds = ", ".join(sorted({each.kind for each in findings[kernel]})) or "none"
        aspects[kernel] = ("yes" if compiles else "no", kinds, f"{memory / 1024:,.2f} KiB" if memory else "-", time)
    return aspects
