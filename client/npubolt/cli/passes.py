"""`npubolt passes` and `npubolt diff`."""

import argparse
from collections.abc import Iterator

from npubolt.cli.terminal import Terminal
from npubolt.errors import BadInput
from npubolt.http.client import Client
from npubolt.http.links import job_id
from npubolt.models.comparison import Change, Diff
from npubolt.models.result import Pass
from npubolt.wording import nearest

_CONTEXT_LINES = 3
_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def passes(client: Client, arguments: argparse.Namespace) -> int:
    terminal = Terminal()
    job, compilation = job_id(arguments.job), arguments.compilation
    listed = client.passes(job, compilation)
    if arguments.step is not None:
        terminal.output(client.dump(job, compilation, _find(listed, arguments.step).index).ir + "\n")
    elif arguments.find:
        found = client.search(job, compilation, arguments.find)
        for before, now in zip([0, *(each.count for each in found)], found, strict=False):
            event = "appears" if not before else "vanishes" if not now.count else ""
            terminal.line(f"{_row(listed[now.index])} {before} -> {now.count} {event}".rstrip())
        if not found:
            terminal.line(f"{arguments.find!r} is in the IR of no pass.")
    else:
        for entry in listed:
            if entry.changed or entry.failed or arguments.all:
                notes = [f"+{entry.added} -{entry.removed}"] * entry.changed + ["failed"] * entry.failed
                notes += [f"(retry {entry.attempt})"] * bool(entry.attempt)
                terminal.line(" ".join([_row(entry), *notes]).rstrip(), "red" if entry.failed else "")
    return 0


def diff(client: Client, arguments: argparse.Namespace) -> int:
    terminal = Terminal()
    job, compilation, mask = job_id(arguments.job), arguments.compilation, not arguments.exact
    if arguments.other is None:
        if arguments.step is None:
            raise BadInput("Name a pass with --pass, or a second job to compare with.")
        entry = _find(client.passes(job, compilation), arguments.step)
        result = client.diff(job, compilation, entry.index, mask=mask)
        titles = f"before {entry.name}", f"after {entry.name} (pass {entry.index})"
    else:
        other = job_id(arguments.other)
        if arguments.step is None:
            divergence = client.divergence(other, compilation, against=job)
            if divergence.first is None:
                terminal.line("The IR is the same after every pass.")
                return 0
            pair = divergence.pairs[divergence.first]
            old, new = pair.before_index, pair.after_index
            name = next(entry.name for entry in (pair.after, pair.before) if entry)
            cause = " The inputs were equal, so the compiler itself varied." if divergence.same_inputs else ""
            terminal.line(f"The IR first differs at {name}.{cause}", "bold")
        else:
            old, new = (_find(client.passes(each, compilation), arguments.step).index for each in (job, other))
        result = client.diff(other, compilation, new, mask=mask, against=job, against_index=old)
        titles = f"{job}, pass {old}", f"{other}, pass {new}"
    if not result.changes:
        same = result.before.ir == result.after.ir
        terminal.line("The IR is the same." if same else "Only the names of values differ. --exact shows them.")
        return 0
    for line in (f"--- {titles[0]}", f"+++ {titles[1]}", *unified(result)):
        terminal.line(line, _STYLES.get(line[0], ""))
    return 0


def unified(result: Diff) -> Iterator[str]:
    before, after = result.before.ir.split("\n"), result.after.ir.split("\n")
    hunks: list[list[Change]] = []
    for change in result.changes:
        if not hunks or change.after_start - hunks[-1][-1].after_end > 2 * _CONTEXT_LINES:
            hunks.append([])
        hunks[-1].append(change)
    for hunk in hunks:
        first, last = hunk[0], hunk[-1]
        lead = min(_CONTEXT_LINES, first.after_start)
        tail = after[last.after_end : last.after_end + _CONTEXT_LINES] if result.after.ir else []
        old = _range(first.before_start - lead, last.before_end + len(tail))
        yield f"@@ -{old} +{_range(first.after_start - lead, last.after_end + len(tail))} @@"
        position = first.after_start - lead
        for change in hunk:
            yield from (f" {line}" for line in after[position : change.after_start])
            yield from (f"-{line}" for line in before[change.before_start : change.before_end])
            yield from (f"+{line}" for line in after[change.after_start : change.after_end])
            position = change.after_end
        yield from (f" {line}" for line in tail)


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _row(entry: Pass) -> str:
    return f"{entry.index:4}  {entry.stage:8} {entry.name:44}"


def _find(listed: list[Pass], wanted: str) -> Pass:
    """A name stands for the first run of that pass that changed the IR."""
    found = [entry for entry in listed if wanted in (entry.name, str(entry.index))]
    if not found:
        advice = nearest(wanted, {entry.name for entry in listed}) or " `npubolt passes JOB --all` lists them."
        raise BadInput(f"The compilation has no pass {wanted!r}.{advice}")
    return next((entry for entry in found if entry.changed), found[0])
