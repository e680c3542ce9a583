"""`npubolt accuracy` and `npubolt bisect`, and how their answers look in a terminal."""

import argparse
import json
import sys
from functools import partial
from typing import Any

from npubolt.cli.terminal import Terminal
from npubolt.formats.recording import RECORDING_ARTIFACT
from npubolt.http.client import Client, wait_or_cancel
from npubolt.http.links import job_id
from npubolt.models.accuracy import (
    Accuracy,
    Bisection,
    Element,
    Errors,
    NonFinite,
    OutputAccuracy,
    accuracy_artifact,
    bisection_artifact,
)
from npubolt.models.result import UNFINISHED, Job, Launch, SourceLine
from npubolt.wording import plain

_MOST_LAUNCHES = 10
_MOST_ELEMENTS = 5
_STYLES = {"within-rounding": "bold green", "lost-to-precision": "bold yellow", "wrong": "bold red"}
_JUDGED = {"reference": "after the passes", "npu": "NPU"}


def accuracy(client: Client, arguments: argparse.Namespace) -> int:
    return _ask(client, arguments, "accuracy")


def bisect(client: Client, arguments: argparse.Namespace) -> int:
    return _ask(client, arguments, "bisect")


def _ask(client: Client, arguments: argparse.Namespace, question: str) -> int:
    """Exits with 1 if a result is wrong, and with 2 if there is no answer."""
    job = client.wait(job_id(arguments.job))
    tracebacks = [(each.file, each.line) for each in job.findings if each.kind == "exception"]
    if arguments.tolerance or not _has_answer(job, question, arguments.launch):
        given: dict[str, Any] = {question: True, "only_launch": arguments.launch}
        given |= {"tolerances": dict(arguments.tolerance)} if arguments.tolerance else {}
        job = client.inquire(job.id, **given)
        print(f"npubolt: waiting for the linked job {plain(job.url)}", file=sys.stderr)
        job = wait_or_cancel(client, job)
    numbers = [number for number in _answered(job, question) if arguments.launch in (None, number)]
    problems = [each for each in job.findings if each.severity != "advice"]
    if numbers:  # the failure that led to the question would push the answer off the screen
        problems = [each for each in problems if each.kind != "exception" or (each.file, each.line) not in tracebacks]
    if arguments.json:
        read = client.accuracy if question == "accuracy" else client.bisection
        answers = {number: json.loads(read(job.id, number).model_dump_json()) for number in numbers}
        print(json.dumps({"job": job.id, "launches": answers}, indent=2))
        print("".join(f"npubolt: {plain(each.message)}\n" for each in problems), end="", file=sys.stderr)
    else:
        terminal = Terminal()
        show(client, terminal, job, arguments.launch)
        terminal.findings(job, problems, partial(client.source, job))
    if not numbers:
        return 2
    wrong = {each.launch for each in problems if (each.kind, each.severity) == ("wrong-result", "error")}
    return int(not wrong.isdisjoint(numbers))


def _answered(job: Job, question: str) -> list[int]:
    def is_answered(launch: Launch) -> bool:
        return launch.accuracy is not None if question == "accuracy" else launch.bisected

    return [number for number, launch in enumerate(job.launches) if is_answered(launch)]


def _has_answer(job: Job, question: str, launch: int | None) -> bool:
    numbers = _answered(job, question)
    return launch in numbers if launch is not None else bool(numbers) and job.settings.only_launch is None


def show(client: Client, terminal: Terminal, job: Job, only: int | None = None) -> None:
    """The job's accuracy reports and bisections: of many, the worst."""
    if job.status in UNFINISHED or job.status in ("cancelled", "error"):
        return
    kept = {artifact.name for artifact in client.artifacts(job.id)} if job.settings.compares else set()
    examined = [
        (number, launch)
        for number, launch in enumerate(job.launches)
        if only in (None, number) and {accuracy_artifact(number), bisection_artifact(number)} & kept
    ]
    examined.sort(key=lambda each: (each[1].culprit is None, each[1].accuracy != "wrong", each[1].accuracy or "z"))
    for number, launch in examined[:_MOST_LAUNCHES]:
        title = f"launch {number}, {launch.kernel}" + (f" in {launch.test}" if launch.test else "")
        if launch.accuracy:
            _accuracy(terminal, title, client.accuracy(job.id, number), job)
        if launch.bisected:
            _bisection(terminal, title, client.bisection(job.id, number), job, launch)
    if (
        job.status == "failed"
        and _may_be_wrong(job)
        and {launch.accuracy for _, launch in examined} == {"within-rounding"}
    ):
        terminal.line("\nThese launches compute what they say, so look at their formulas and at the test's tolerance.")
    if (left := len(examined) - _MOST_LAUNCHES) > 0:
        terminal.line(f"\nand {left} more launches, none worse: add --launch N to npubolt accuracy or bisect", "dim")


def offer(client: Client, terminal: Terminal, job: Job) -> None:
    """What to ask next."""
    if job.status in UNFINISHED or not job.launches:
        return
    if job.settings.record and any(each.name == RECORDING_ARTIFACT for each in client.artifacts(job.id)):
        terminal.line(f"Step through the recording: npubolt debug {job.id}")
    if job.status == "failed" and not job.settings.inquires and _may_be_wrong(job):
        terminal.line(f"Is it rounding?        npubolt accuracy {job.id}")
        terminal.line(f"Is it a compiler pass? npubolt bisect {job.id}")
        if job.settings.traits.records:
            terminal.line(f"Is it the kernel?      npubolt debug {job.id}")


def _may_be_wrong(job: Job) -> bool:
    return any(test.outcome == "failed" for test in job.tests) or any(
        finding.kind in ("mismatch", "exception") for finding in job.findings
    )


def _accuracy(terminal: Terminal, title: str, report: Accuracy, job: Job) -> None:
    place = f", at {_place([report.lost_at])}" if report.lost_at else ""
    terminal.line(f"\nAccuracy of {title}: {report.verdict.replace('-', ' ')}{place}", _STYLES[report.verdict])
    judged = _JUDGED.get(job.settings.executor or "", "simulator")
    rows = [["  against float64", "", "outside tolerance", "max abs", "max rel", "max ULPs", "mean ULPs"]]
    for output in report.outputs:
        name = f"  {output.name} {output.dtype}{output.shape}"
        rows.append([name, "own precision", *_errors(output.own_precision, output)])
        if output.result:
            rows.append(["", judged, *_errors(output.result, output)])
    if report.outputs:
        terminal.table(rows)
    else:
        terminal.line(f"  {report.message}")
    for output in report.outputs:
        if output.verdict != "within-rounding":
            limits = f"rtol {output.tolerance.rtol:.3g}, atol {output.tolerance.atol or 0:.3g}"
            terminal.line(f"  The worst of {output.name} ({limits}):")
            titles = [judged, "own precision"] if output.result else ["own precision", ""]
            _elements(terminal, output.name, (output.result or output.own_precision).worst, *titles)
    for first in filter(None, (report.first_nan, report.first_infinity)):
        terminal.line(f"  {_non_finite(first)}")


def _errors(errors: Errors, output: OutputAccuracy) -> list[str]:
    figures = (errors.max_absolute, errors.max_relative, errors.max_ulps, errors.mean_ulps)
    return [f"{errors.outside:,} of {output.elements:,}", *(f"{figure:.3g}" for figure in figures)]


def _elements(terminal: Terminal, name: str, elements: list[Element], value: str, own: str) -> None:
    rows = [["", value, own, "float64", "ULPs", "written by"]]
    for each in elements[:_MOST_ELEMENTS]:
        writer = f"program {each.writer.program}, {_place(each.writer.stack)}" if each.writer else "nothing"
        values = [_number(each.value), _number(each.own_precision) if own else "", _number(each.truth)]
        rows.append([f"    {name}{each.index}", *values, f"{each.ulps:.3g}", writer])
    terminal.table(rows)


def _number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.9g}"


def _non_finite(first: NonFinite) -> str:
    what = "NaN" if first.value == "nan" else "infinity"
    return f"The first {what} comes from {first.operation} at {_place(first.stack)}, in program {first.program}."


def _place(stack: list[SourceLine]) -> str:
    return f"{stack[0].file}:{stack[0].line}" if stack else "an unknown line"


def _bisection(terminal: Terminal, title: str, report: Bisection, job: Job, launch: Launch) -> None:
    departs = report.culprit is not None or report.changes
    style = "bold red" if departs else "bold yellow" if report.last_good is None else "bold green"
    terminal.line(f"\nBisection of {title}: {report.message}", style)
    ran = [trial for trial in report.trials if trial.outcome != "cannot-run"]
    terminal.table([[f"  {trial.index:>4}", trial.name, trial.outcome] for trial in ran])
    if skipped := [trial for trial in report.trials if trial.outcome == "cannot-run"]:
        first = skipped[0]
        terminal.line(f"  Not run: {len(skipped)}, from pass {first.index} on, which has {first.lacks}", "dim")
    if report.fault:
        terminal.line(f"  That pass's dump stops: {report.fault.message}")
    for change in report.changes:
        terminal.line(f"  {change.count:,} elements of {change.name} depart:")
        value = "the launch" if report.culprit is None else "after the pass"
        _elements(terminal, change.name, change.elements, value, "first dump")
    if report.culprit is not None:
        terminal.line(f"  Its diff: npubolt diff {job.id} --compilation {launch.compilation} --pass {report.culprit}")
