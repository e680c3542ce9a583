"""Shows a job in a terminal. All that came from a job passes through `plain`."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from npubolt.models.events import Event, StatusChange, Stdout
from npubolt.models.result import Compilation, Finding, Job, Launch, Shards, TestResult
from npubolt.models.verdict import judge, verdict_of
from npubolt.wording import plain

_STYLES = {
    "passed": "bold green",
    "failed": "bold red",
    "error": "bold red",
    "cancelled": "bold yellow",
    "skipped": "yellow",
    "warning": "bold yellow",
    "advice": "bold cyan",
}
_MOST_ROWS = 20


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which says that the job failed


def _progress(shards: Shards) -> list[str]:
    failed = [f"{shards.failed:,} failed"] if shards.failed else []
    return [f"{shards.done:,} of {shards.tests:,} tests", *failed, f"{shards.ended} of {shards.count} shards ended"]


class Terminal:
    def __init__(self) -> None:
        self._console = _Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._unfinished_line = ""

    def follow(self, events: Iterable[Event], queue_position: int | None = None) -> None:
        """Prints output as it comes, above a line of progress that only a terminal gets."""
        counts: Counter[str] = Counter()
        state = "queued"
        shards: Shards | None = None
        try:
            with self._console.status(Text(state)) as progress:
                for _, data in events:
                    match data:
                        case Stdout():
                            self.output(data.text)
                            continue
                        case StatusChange():
                            if data.status == "queued" and state != "queued":
                                self._print(("The worker stopped, so the job starts over.", _STYLES["warning"]))
                                counts.clear()
                                shards = None
                            state = data.status
                        case TestResult():
                            counts[data.outcome] += 1
                        case Compilation():
                            counts["compiled"] += 1
                        case Launch():
                            counts["launched"] += 1
                        case Shards():
                            if data.reruns > (shards.reruns if shards else 0):
                                self._print(("A worker stopped, so its shard starts over.", _STYLES["warning"]))
                            shards = data
                    notes = _progress(shards) if shards else [f"{count} {what}" for what, count in counts.items()]
                    if state == "queued" and queue_position:
                        notes.append(f"{queue_position:,} ahead of it at first")
                    progress.update(Text(", ".join([state, *notes])))
        finally:
            if self._unfinished_line:
                self.output("\n")

    def line(self, text: str, style: str = "") -> None:
        self._print((text, style))

    def table(self, rows: list[list[str]]) -> None:
        """A line for each row, however wide, so that grep and cut work."""
        cells = [[plain(cell).replace("\n", " ") for cell in row] for row in rows]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            padded = [cell + " " * (width - cell_len(cell) + 2) for cell, width in zip(row, widths, strict=True)]
            line = Text.assemble(*((text, _STYLES.get(text.strip(), "")) for text in padded))
            line.rstrip()
            self._console.print(line)

    def report(self, job: Job, read_source: Callable[[str], str], *, binaries: bool = False) -> None:
        tests = verdict_of(job).tests
        self._tests(tests)
        self.findings(job, job.findings, read_source)
        self._print()
        if job.packages:
            versions = " ".join(f"{name}=={version}" for name, version in job.packages.items())
            self._print((f"packages: {versions}", "dim"))
        self._kernels(job)
        if binaries:
            self._binaries(job)
        summary = [f"{job.name} on {job.target}"]
        if job.parent:
            summary.append(f"linked to {job.parent}")
        if outcomes := Counter(test.outcome for test in tests):
            summary.append("tests: " + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
        if job.shards:
            summary.append(f"{job.shards.count} shards")
        if job.queue_position is not None:
            summary.append(f"{job.queue_position:,} ahead of it")
        if job.seconds:
            summary.append(f"{job.seconds:.2f} s")
        self._print((job.status, _STYLES.get(job.status, "")), "  " + "; ".join(summary))
        self._print((job.url, "dim"))

    def findings(self, job: Job, findings: list[Finding], read_source: Callable[[str], str]) -> None:
        for finding in judge(findings, [], job.settings.ignore).findings:
            self.finding(finding, read_source)

    def _tests(self, tests: list[TestResult]) -> None:
        shown = tests if len(tests) <= _MOST_ROWS else [test for test in tests if test.outcome == "failed"]
        if shown:
            self._print()
        for test in shown:
            reason = test.message.strip().partition("\n")[0] if test.message else ""
            self._print((f"{test.outcome:8}", _STYLES[test.outcome]), test.name, (reason and f"  {reason}", "dim"))

    def finding(self, finding: Finding, read_source: Callable[[str], str]) -> None:
        place = f"{finding.file}:{finding.line}: " if finding.line else f"{finding.file}: "
        headline, _, details = finding.message.strip().partition("\n")
        self._print()
        self._print(
            (place if finding.file else "", "bold"),
            (
                f"{finding.severity} [{finding.kind}{', ignored' if finding.ignored else ''}]: ",
                _STYLES[finding.severity],
            ),
            headline,
        )
        if finding.file and finding.line and finding.line > 0:
            for line in re.split(r"\r\n?|\n", read_source(finding.file))[finding.line - 1 : finding.line]:
                self._print((f"{finding.line:>6} | ", "dim"), line[:300])
        for caller in finding.stack:
            self._print((f"  called from {caller.file}:{caller.line}", "dim"))
        if finding.count > 1:
            self._print((f"  {finding.count:,} times", "dim"))
        if finding.test:
            self._print((f"  in {finding.test}", "dim"))
        if details:
            self._print(textwrap.indent(details.strip("\n"), "  "))

    def _kernels(self, job: Job) -> None:
        grids: dict[int, Counter[tuple[int, int, int]]] = {}
        timed: dict[int, list[Launch]] = {}
        measured: dict[int, list[float]] = {}
        for launch in job.launches:
            if launch.measured_us is not None and not launch.tuning:
                measured.setdefault(launch.compilation, []).append(launch.measured_us)
            if launch.estimated_us is not None and not launch.tuning:
                timed.setdefault(launch.compilation, []).append(launch)
            grids.setdefault(launch.compilation, Counter())[launch.grid] += 1
        for index, compilation in enumerate(job.compilations[:_MOST_ROWS]):
            how = "cached" if compilation.cached else f"compiled in {compilation.seconds:.2f} s"
            facts = [how if compilation.succeeded else "did not compile"]
            if job.settings.toolchain:
                facts.append(f"toolchain {compilation.toolchain}")
            if compilation.binary == "npu":
                facts.append("has kernel.o")
            if launched := grids.get(index):
                count = launched.total()
                where = f"grid {'x'.join(map(str, next(iter(launched))))}" if len(launched) == 1 else "several grids"
                facts.append(f"{count} {'launch' if count == 1 else 'launches'} on {where}")
                if job.settings.traits.interprets:
                    facts.append("interpreted (not instruction-level, no profile)")
            self._print((compilation.kernel, "bold"), f": {', '.join(facts)}")
            if times := measured.get(index):
                self._print(f"  measured {'up to ' * (len(times) > 1)}{max(times):,.2f} us on the device")
            if index in timed:
                slowest = max(timed[index], key=lambda launch: launch.estimated_us or 0)
                bound = "up to " * any(launch.estimated_us != slowest.estimated_us for launch in timed[index])
                self._print(f"  estimated {bound}{slowest.estimated_us:,.2f} us. {slowest.bottleneck or ''}")
        if len(job.compilations) > _MOST_ROWS:
            self._print((f"and {len(job.compilations) - _MOST_ROWS} more compilations", "dim"))
        verdicts = {True: "matches", False: "does not match", None: "compared with nothing"}
        for output in [output for launch in job.launches for output in launch.outputs][:_MOST_ROWS]:
            tensor = f"{output.dtype}{output.shape}"
            self._print(f"  {output.name}: {tensor}, {verdicts[output.matches]}", (f"  {output.artifact}", "dim"))

    def _binaries(self, job: Job) -> None:
        """Why compilations have no NPU binary. Most of a job's have the same note, which is shown once."""
        noted: dict[tuple[str | None, str], list[int]] = {}
        for index, compilation in enumerate(job.compilations):
            if compilation.binary_note:
                noted.setdefault((compilation.binary, compilation.binary_note), []).append(index)
        for (binary, note), indices in list(noted.items())[:_MOST_ROWS]:
            kernels = list(dict.fromkeys(job.compilations[index].kernel for index in indices))
            names = ", ".join(kernels[:3]) + f" and {len(kernels) - 3:,} more" * (len(kernels) > 3)
            self._print(f"No NPU binary for {names}{', only code for the simulator' if binary else ''}.")
            self._print((textwrap.indent(note.strip(), "  "), "dim"))
            self._print((f"  Get the files with: npubolt download {job.id} compilations/{indices[0]}", "dim"))

    def output(self, text: str) -> None:
        # Whole lines only, so that none is torn by the progress line.
        lines, newline, self._unfinished_line = (self._unfinished_line + text).rpartition("\n")
        if newline:
            self._console.print(Segments([Segment(plain(lines + newline))]), end="")

    def _print(self, *pieces: str | tuple[str, str]) -> None:
        styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
        self._console.print(Text.assemble(*((plain(text), style) for text, style in styled)))
