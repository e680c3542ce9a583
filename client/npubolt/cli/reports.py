"""Jobs as CI shows them: JUnit XML and Markdown. Each job comes with the title of its place in the matrix."""

import re
from collections import Counter
from collections.abc import Sequence

from npubolt.cli import toolchains
from npubolt.formats import junit as xml
from npubolt.models.result import Job
from npubolt.models.verdict import describe, verdict_of
from npubolt.wording import plain

Titled = Sequence[tuple[str, Job]]

# GitHub takes 1 MiB of summary from a step.
_MOST_ITEMS = 20
_MOST_KERNELS = 500
_MESSAGE_CHARACTERS = 300


def junit(jobs: Titled) -> bytes:
    return xml.junit([xml.Suite.of(title, job) for title, job in jobs])


def markdown(jobs: Titled) -> str:
    passed = sum(job.status == "passed" for _, job in jobs)
    lines = [f"### npubolt: {passed} of {len(jobs)} passed", ""]
    lines += ["| Job | Run as | Status | Tests | Findings | Time |", "|---|---|---|---|---|---:|"]
    for title, job in jobs:
        status = job.status if job.status == "passed" else f"**{job.status}**"
        tests = _counts(Counter(test.outcome for test in verdict_of(job).tests))
        findings = _counts(Counter(finding.severity for finding in job.findings))
        cells = [_link(job.name, job), _text(title), status, tests, findings, f"{job.seconds:.1f} s"]
        lines.append(f"| {' | '.join(cells)} |")
    for changes in toolchains.compare([job for _, job in jobs]):
        lines += ["", f"#### {_text(changes.title)}", "", f"| Kernel | {' | '.join(toolchains.ASPECTS)} |"]
        lines += ["|---" * (1 + len(toolchains.ASPECTS)) + "|"]
        lines += [f"| {' | '.join(map(_text, row))} |" for row in changes.rows[:_MOST_KERNELS]]
        lines += ["", f"And {len(changes.rows) - _MOST_KERNELS:,} more kernels."] * (len(changes.rows) > _MOST_KERNELS)
    for title, job in jobs:
        verdict = verdict_of(job)
        items = [describe(finding) for finding in verdict.errors_outside_tests]
        items += [f"{test.name}: {test.message or 'failed'}" for test in verdict.failed_tests]
        if items:
            lines += ["", f"#### {_link(f'{job.name} ({title})', job)}", ""]
            lines += ["- " + _text(item.partition("\n")[0]) for item in items[:_MOST_ITEMS]]
            lines += [f"- and {len(items) - _MOST_ITEMS:,} more"] * (len(items) > _MOST_ITEMS)
    return "\n".join(lines) + "\n\n"


def _counts(counts: Counter[str]) -> str:
    return ", ".join(f"{what}: {count:,}" for what, count in counts.items())


def _link(text: str, job: Job) -> str:
    return f"[{_text(text)}](<{job.url}>)"


def _text(text: str) -> str:
    """One line, in which nothing is markup."""
    line = " ".join(plain(text).split())[:_MESSAGE_CHARACTERS]
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", line)
