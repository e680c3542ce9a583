"""`npubolt debug`."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from npubolt.cli.console import Console
from npubolt.cli.terminal import Terminal
from npubolt.debug.debugger import Debugger
from npubolt.errors import BadInput
from npubolt.formats.recording import RECORDING_ARTIFACT
from npubolt.http.client import Client, wait_or_cancel
from npubolt.http.links import job_id
from npubolt.models.result import Finding, Job
from npubolt.wording import plain


def debug(client: Client, arguments: argparse.Namespace) -> int:
    job, terminal = client.wait(job_id(arguments.job)), Terminal()
    wanted = {"launch": arguments.launch, "program": arguments.program}
    if arguments.finding is not None:
        wanted = _finding(job, arguments.finding).model_dump(include={"launch", "program", "core", "step"})
    wanted = {name: value for name, value in wanted.items() if value is not None}
    debugger = _open(client, job)
    if not debugger or not _holds(debugger, wanted):
        debugger = _record(client, job, wanted, terminal)
    cursor = debugger.at_step(wanted.get("core", 0), wanted["step"]) if "step" in wanted else debugger.cursor(0)
    console = Console(debugger, cursor, terminal)
    console.greet()
    is_interactive = not arguments.commands and sys.stdin.isatty()
    status = 0
    for line in _typed() if is_interactive else arguments.commands or sys.stdin:
        if not (line := line.removeprefix("\ufeff").strip()) or line.startswith("#"):
            continue
        if line in ("q", "quit", "exit"):
            break
        if not is_interactive:
            terminal.line(f"(npubolt) {line}", "dim")
        try:
            console.execute(line)
        except BadInput as error:
            print(plain(str(error)), file=sys.stderr)
            status = 0 if is_interactive else 2
    return status


def _finding(job: Job, number: int) -> Finding:
    found = [finding for finding in job.findings if finding.step and finding.launch is not None]
    if not 1 <= number <= len(found):
        raise BadInput(f"The job has no finding {number} at an instruction: it has {len(found):,}, from 1.")
    return found[number - 1]


def _open(client: Client, job: Job) -> Debugger | None:
    if all(artifact.name != RECORDING_ARTIFACT for artifact in client.artifacts(job.id)):
        return None
    return Debugger(client.download(job.id, RECORDING_ARTIFACT), partial(client.source, job))


def _holds(debugger: Debugger, wanted: dict[str, int]) -> bool:
    header = debugger.recording.header
    if any(wanted.get(name, own) != own for name, own in (("launch", header.launch), ("program", header.program))):
        return False
    return "step" not in wanted or debugger.recording.position_of(wanted.get("core", 0), wanted["step"]) is not None


def _record(client: Client, job: Job, wanted: dict[str, int], terminal: Terminal) -> Debugger:
    if not job.launches:
        raise BadInput("The job launched no kernel, so there is nothing to record.")
    linked = client.inquire(job.id, record=wanted)
    terminal.line(f"Recording in the linked job {linked.url}", "dim")
    linked = wait_or_cancel(client, linked)
    if debugger := _open(client, linked):
        return debugger
    causes = (f" {each.message}" for each in linked.findings if each.severity != "advice" and not each.step)
    raise BadInput(f"The linked job is {linked.status}, and has no recording.{''.join(causes)}")


def _typed() -> Iterator[str]:
    """An empty line repeats the last one, and Ctrl-C drops what was typed."""
    with suppress(ImportError):  # Windows has none
        import readline  # noqa: F401

    last = ""
    while True:
        try:
            last = input("(npubolt) ").strip() or last
        except KeyboardInterrupt:
            print()
        except EOFError:
            print()
            return
        else:
            yield last
