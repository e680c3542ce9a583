"""`npubolt profile`, and the tables of the autotuner and the gate."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from npubolt.cli.baseline import Comparison
from npubolt.cli.terminal import Terminal
from npubolt.errors import BadInput
from npubolt.formats import msprof
from npubolt.formats.chrome_trace import chrome_trace
from npubolt.http.client import Client
from npubolt.http.links import job_id
from npubolt.models.profile import Profile, Trial, Tuning, spell_config
from npubolt.models.result import UNFINISHED, Job

_MOST_ROWS = 20


def profile(client: Client, arguments: argparse.Namespace) -> int:
    job = client.job(job_id(arguments.job))
    number = _chosen(job, arguments.launch)
    found, terminal = client.profile(job.id, number), Terminal()
    if arguments.export:
        files = {name: text.encode() for name, text in msprof.files(found).items()}
        _export(arguments.export, files | {"trace.json": chrome_trace(found, client.timeline(job.id, number))})
    if arguments.json:
        print(found.model_dump_json(indent=2))
    else:
        _show(terminal, found)
        show_tunings(terminal, job, (each for each in client.tunings(job.id) if each.kernel == found.kernel))
    return 0


def _chosen(job: Job, index: int | None) -> int:
    if job.status in UNFINISHED:
        raise BadInput(f"The job is {job.status}. Its profiles are there once it ends.")
    profiled = [launch for launch in job.launches if launch.profile is not None]
    if index is not None and not 0 <= index < len(job.launches):
        raise BadInput(f"The job has no launch {index}: it has {len(job.launches):,}, from 0.")
    if not profiled:
        raise BadInput("The job has no profile: no kernel ran to its end, or it ran with --no-profile.")
    slowest = max(profiled, key=lambda launch: (not launch.tuning, launch.estimated_us or 0))
    number = (slowest if index is None else job.launches[index]).profile
    if number is None:
        raise BadInput(f"Launch {index} has no profile: a fault stopped it, or the job had kept enough. Run it alone.")
    return number


def _export(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            raise BadInput(f"{str(folder / name)!r} exists, with other contents. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _show(terminal: Terminal, found: Profile) -> None:
    roof = found.roofline
    config = f" [{spell_config(found.config)}]" if found.config else ""
    terminal.line(f"{found.kernel}{config} on {found.target}: an estimated {found.estimated_us:,.2f} us", "bold")
    terminal.line(found.bottleneck + "\n")
    terminal.table([[pipe, f"{ratio:6.1%}", "#" * round(30 * min(ratio, 1))] for pipe, ratio in found.pipes.items()])
    terminal.line("")
    facts = [
        ["programs", f"{found.programs:,}, which keep the cores busy {found.balance:.0%} of the time"],
        ["vector lanes", "none used" if found.vector_lane_use is None else f"{found.vector_lane_use:.0%} active"],
        [roof.unit, f"{roof.gops:,.0f} of {roof.peak_gops:,.0f} Gop/s, at {roof.intensity:,.2f} operations a byte"],
        ["GM", f"{roof.gb_per_s:,.0f} of {roof.peak_gb_per_s:,.0f} GB/s, {found.l2_hit_rate:.0%} of it in L2"],
    ]
    terminal.table(facts + [[path, f"{size:,} bytes"] for path, size in found.bytes.items()])
    terminal.line("")
    lines = [
        [
            f"{line.file}:{line.line}",
            f"{line.share:.1%}",
            f"{line.cycles:,}",
            f"{line.stall_cycles:,}",
            " ".join(line.pipes),
        ]
        for line in found.lines[:_MOST_ROWS]
    ]
    terminal.table([["line", "share", "cycles", "stalls", "pipes"], *lines])


def show_tunings(terminal: Terminal, job: Job, tunings: Iterable[Tuning]) -> None:
    for tuning in list(tunings)[:_MOST_ROWS]:
        terminal.line(f"\nautotune of {tuning.kernel} for {tuning.key}", "bold")
        rows = [
            [
                "*" * trial.chosen,
                spell_config(trial.config),
                _outcome(job, trial),
                "" if trial.ub_bytes is None else f"{trial.ub_bytes / 1024:,.1f} KiB of UB",
                "" if trial.compilation is None else f"compilation {trial.compilation}",
            ]
            for trial in tuning.trials
        ]
        terminal.table(rows)


def _outcome(job: Job, trial: Trial) -> str:
    if trial.estimated_us is not None:
        return f"{trial.estimated_us:,.2f} us"
    if not any(each.succeeded for index, each in enumerate(job.compilations) if index == trial.compilation):
        return "did not compile"
    return "compiled" if job.settings.compile_only else "not timed"


def show_comparison(terminal: Terminal, comparison: Comparison) -> None:
    terminal.line(f"\nAgainst {comparison.baseline.url}", "bold")
    rows = dict.fromkeys(
        (
            "failed" if change.rises else "passed",
            change.title,
            str(change.time or "no estimate"),
            str(change.memory),
            "the kernel is unchanged" * change.unchanged,
        )
        for change in sorted(comparison.changes, key=lambda change: not change.rises)
    )
    shown = [list(row) for number, row in enumerate(rows) if number < _MOST_ROWS or row[0] == "failed"]
    terminal.table(shown)
    if len(shown) < len(rows):
        terminal.line(f"and {len(rows) - len(shown):,} more that passed", "dim")
    if comparison.unmatched:
        terminal.line(
            f"Not compared, since the baseline lacks them: {comparison.unmatched:,} of the launches.", "yellow"
        )
