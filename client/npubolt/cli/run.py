"""`npubolt run`."""

import argparse
import json
import math
import signal
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

from npubolt.cli import history, profiling, reports, toolchains
from npubolt.cli.baseline import Gate
from npubolt.cli.requirements import requirements_of
from npubolt.cli.terminal import Terminal
from npubolt.errors import BadInput, NpuboltError
from npubolt.http.client import Client
from npubolt.models.result import UNFINISHED, Finding, Job
from npubolt.models.verdict import judge, verdict_of
from npubolt.upload import checkout
from npubolt.wording import plain, split_list

_MOST_JOBS = 256
_AS_GIVEN = (
    *("entry", "launch", "select", "compile_only", "no_cache", "checks", "profile", "executor"),
    *("accuracy", "bisect", "only_launch", "record", "project", "name", "args", "runner", "shards"),
)
"""The flags whose values are the settings of the same name."""


def run(client: Client, arguments: argparse.Namespace) -> int:
    matrix = _matrix(arguments)
    for path in filter(None, (arguments.junit, arguments.summary)):  # a wrong path should not cost a whole run
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            raise BadInput(f"{str(path)!r} is a folder. Name a file for the report.")
    gate = None
    if arguments.baseline is not None:
        gate = Gate(client, arguments.baseline.strip(), arguments.max_time_rise, arguments.max_ub_rise)
        if not gate.baseline:
            raise BadInput("--baseline is empty. Give a job, or a label such as branch=main.")
        gate.named_job()  # nor should a wrong id
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # how CI cancels a step
    try:
        jobs = judged = _run(client, arguments, matrix)
        if gate:
            judged = [_judge(gate, arguments, job) for job in jobs]
    finally:
        signal.signal(signal.SIGTERM, previous)
    titled = [(_title(job, matrix, place), job) for place, job in enumerate(judged)]
    if arguments.junit:
        arguments.junit.write_bytes(reports.junit(titled))
    if arguments.summary:
        with arguments.summary.open("a", encoding="utf-8") as file:
            file.write(reports.markdown(titled))
    if arguments.json:
        documents = [job.model_dump(mode="json") for job in jobs]
        print(json.dumps(documents if len(matrix) > 1 else documents[0], indent=2))
    elif len(matrix) > 1:
        Terminal().line("")
        Terminal().table([[job.status, title, job.url] for title, job in titled])
        for changes in toolchains.compare(jobs):
            Terminal().line(f"\n{changes.title}", "bold")
            Terminal().table([["Kernel", *toolchains.ASPECTS], *changes.rows])
    return max(verdict_of(job).exit_code for job in judged) if len(jobs) == len(matrix) else 2


def _run(client: Client, arguments: argparse.Namespace, matrix: list[dict[str, Any]]) -> list[Job]:
    """All are queued first, so that they can run side by side. They are shown one after the other."""
    terminal, settings = Terminal(), _settings(arguments)
    jobs: list[Job] = []
    shown = 0
    try:
        for number, cell in enumerate(matrix):
            key = arguments.idempotency_key and f"{arguments.idempotency_key}/{number}"
            jobs.append(client.submit(*arguments.paths, idempotency_key=key, **settings, **cell))
    except (NpuboltError, KeyboardInterrupt):
        with suppress(NpuboltError):
            for job in jobs:
                client.cancel(job.id)
        raise
    try:
        for shown, job in enumerate(jobs):
            if not arguments.json:
                if len(matrix) > 1:
                    terminal.line(f"\n== {_title(job, matrix, shown)}", "bold")
                history.follow(client, terminal, job)
            jobs[shown] = client.wait(job.id)
            if not arguments.json:
                if _may_have_tuned(jobs[shown]):
                    profiling.show_tunings(terminal, jobs[shown], client.tunings(job.id))
                history.report(client, terminal, jobs[shown])
    except KeyboardInterrupt:
        jobs = [client.cancel(job.id) if job.status in UNFINISHED else job for job in jobs]
        if not arguments.json:
            history.report(client, terminal, jobs[shown])
    return jobs


def _may_have_tuned(job: Job) -> bool:
    """Spares most jobs a request. A trial that is only compiled leaves no launch."""
    return len(job.compilations) > 1 or any(launch.tuning for launch in job.launches)


def _judge(gate: Gate, arguments: argparse.Namespace, job: Job) -> Job:
    """The job as the reports and the exit code see it. The server's job stays as it is."""
    if job.status != "passed":
        return job
    try:
        comparison = gate.compare(job)
    except BadInput as error:
        print(f"npubolt: {plain(str(error))}", file=sys.stderr)
        problem = Finding(kind="regression", message=str(error))
        return job.model_copy(update={"status": "error", "findings": [*job.findings, problem]})
    findings = comparison.findings()
    if arguments.json:
        print("".join(f"npubolt: {plain(each.message)}\n" for each in findings), end="", file=sys.stderr)
    else:
        profiling.show_comparison(Terminal(), comparison)
    verdict = judge([*job.findings, *findings], job.tests, job.settings.ignore)
    return job.model_copy(update={"status": verdict.status, "findings": verdict.findings})


def _matrix(arguments: argparse.Namespace) -> list[dict[str, Any]]:
    """Every combination of the targets, the toolchains, and the values of each option."""
    targets, compilers = (
        [{setting: name} for name in dict.fromkeys(split_list(",".join(getattr(arguments, setting))))] or [{}]
        for setting in ("target", "toolchain")
    )
    values: dict[str, dict[str, None]] = {}
    for name, value in arguments.option:
        values.setdefault(name, {})[value] = None
    if (count := len(targets) * len(compilers) * math.prod(map(len, values.values()))) > _MOST_JOBS:
        raise BadInput(
            f"The targets, toolchains and options make {count:,} jobs, and one command runs at most {_MOST_JOBS}."
        )
    choices = [dict(zip(values, choice, strict=True)) for choice in product(*values.values())]
    cells = [target | compiler for target in targets for compiler in compilers]
    return [{**cell, "options": options} for cell in cells for options in choices]


def _title(job: Job, matrix: list[dict[str, Any]], place: int) -> str:
    cell = matrix[place]
    compared = any(other.get("toolchain") != cell.get("toolchain") for other in matrix)
    options = (f"{name}={value}" for name, value in cell["options"].items())
    return ", ".join([job.target, *([cell["toolchain"]] if compared else []), *options])


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _AS_GIVEN if (value := getattr(arguments, name)) is not None} | {
        "tolerances": dict(arguments.tolerance),
        "env": dict(arguments.env),
        "labels": checkout.labels(Path(next(iter(arguments.paths), ".").partition("::")[0])) | dict(arguments.label),
        "requirements": requirements_of(arguments),
        "ignore": split_list(",".join(arguments.ignore)),
        "passes": arguments.passes and split_list(",".join(arguments.passes)),
    }
