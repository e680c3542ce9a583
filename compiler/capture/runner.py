"""Runs the tools of one compilation in its folder, under one deadline, and follows their passes."""

import faulthandler
import fcntl
import os
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from compiler import diagnostics
from compiler.capture import outline
from compiler.capture.history import History
from compiler.capture.transcript import Transcript
from compiler.errors import CompileFailed
from compiler.ir.locations import quoted
from compiler.toolchains.tools import ADAPTER, Tools
from npubolt.models.result import Finding

SOURCE = "kernel.source.mlir"
"""The name under which the tools see the user's file."""
LARGE_MODULE_BYTES = 100_000
"""Past this, printing the module after each of some hundred passes would take far longer than compiling it."""
_LARGEST_DUMP_BYTES = 64_000_000
_PIPE_BYTES = 1 << 20
_ONLY_CHANGES = "--mlir-print-ir-after-change"
_DUMPS = [
    "--mlir-disable-threading",
    "--mlir-print-ir-module-scope",
    "--mlir-print-ir-after-all",
    "--mlir-print-debuginfo",
]


def print_to_transcript(text: str) -> None:
    """For a function that is being traced."""
    with open(2, "w", encoding="utf-8", errors="replace", closefd=False) as standard_error:
        standard_error.write(text)


class Runner:
    def __init__(self, tools: Tools, folder: Path, source_name: str, seconds: float, *, brief: bool = False) -> None:
        """If `brief`, only the passes that change the IR are followed."""
        self.folder = folder.resolve()
        self.history = History()
        self.commands: list[str] = []
        self.log = ""
        self.tools = tools
        self._brief = brief
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._names = tools.public_names(self.folder)
        self._source_name = source_name

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8", errors="replace")

    def read(self, name: str) -> str:
        return self._scrub(self.read_as_written(name))

    def read_as_written(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8", errors="replace")

    def ask(self, tool: str, arguments: Sequence[str]) -> str:
        """What a tool prints about itself."""
        transcript = Transcript(History(), self._scrub)
        self._spawn(tool, arguments, transcript)
        return transcript.close(completed=True)

    def run(self, tool: str, arguments: Sequence[str]) -> None:
        """Runs a tool whose passes are no part of the history."""
        transcript = Transcript(History(), self._scrub)
        self._conclude(tool, transcript, self._spawn(tool, arguments, transcript))

    def trace(self, tool: str, arguments: Sequence[str]) -> str:
        """Runs a tool, adds its passes to the history, and returns its messages."""
        self.commands.append(shlex.join([tool, *arguments]))
        arguments = [self.tools.with_real_paths(argument) for argument in arguments]
        flags = list(_DUMPS)
        names_passes = tool == "bishengir-compile-a5" or (tool == "bishengir-compile" and self.tools.toolchain.lowers)
        is_large = len(self.history.module) > LARGE_MODULE_BYTES and not (self._brief or names_passes)
        is_large &= tool == "bishengir-compile"
        if names_passes:  # without printing the module
            flags += [_ONLY_CHANGES, "--print-pass-id"]
        elif is_large or self._brief:
            flags += [_ONLY_CHANGES]
        elif tool == ADAPTER:  # most of its passes end by running others
            flags += ["--mlir-print-ir-before-all"]
        transcript = Transcript(self.history, self._scrub)
        with self._outlined(tool, arguments) if is_large else nullcontext():
            status = self._spawn(tool, [*arguments, *flags], transcript)
            return self._conclude(tool, transcript, status, lambda: self._crashing_pass(tool, arguments))

    def trace_apart(self, tool: str, arguments: Sequence[str], history: History) -> None:
        """Like `trace`, into another history, and with no line in the script that repeats the compilation."""
        kept = self.history, self.commands
        self.history, self.commands = history, []
        try:
            self.trace(tool, arguments)
        finally:
            self.history, self.commands = kept

    def trace_function(self, name: str, function: Callable[[], None], *, only_before: bool = False) -> None:
        """Like `trace`, for native code that prints as a tool does. It gets a process, since it can crash or hang.

        With `only_before`, it prints the module before each pass, and after only one that fails.
        """
        reader, writer = os.pipe()
        if not (child := os.fork()):
            try:
                faulthandler.disable()
                os.dup2(writer, 2)
                os.chdir(self.folder)
                function()
                os._exit(0)
            except Exception as error:
                print_to_transcript(f"\n{type(error).__name__}: {error}\n")
            finally:
                os._exit(1)
        os.close(writer)
        transcript = Transcript(self.history, self._scrub, only_before=only_before)
        try:
            ended = self._follow(reader, transcript)
        finally:
            os.close(reader)
        if not ended:
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        self._conclude(name, transcript, status if ended else None)

    @contextmanager
    def _outlined(self, tool: str, arguments: Sequence[str]) -> Iterator[None]:
        """Adds the passes that change nothing to a run that prints only changes, from a second run beside it."""
        start, stage = len(self.history.passes), self.history.stage
        folder = self.folder / "outline"
        folder.mkdir()
        (folder / arguments[0]).hardlink_to(self.folder / arguments[0])
        command = [
            str(self.tools.path(tool)),
            *arguments,
            *outline.FLAGS,
            _ONLY_CHANGES,
            "--mlir-print-assume-verified",
        ]
        with (
            (folder / "output").open("w+", encoding="utf-8", errors="replace") as output,
            subprocess.Popen(
                command, cwd=folder, env=self.tools.environment(folder), stdout=subprocess.DEVNULL, stderr=output
            ) as process,
        ):
            finished = False
            try:
                yield
                finished = True
            finally:
                with suppress(subprocess.TimeoutExpired):
                    if process.wait((self._deadline - time.monotonic()) / 2) >= 0:
                        output.seek(0)
                        self.history.complete(start, stage, outline.passes(output.read()), finished=finished)
                process.kill()

    def _spawn(self, tool: str, arguments: Sequence[str], transcript: Transcript) -> int | None:
        """The exit status, or None if the tool was stopped at a limit."""
        if not self.tools.path(tool).is_file():
            message = f"The toolchain {self.tools.toolchain.name} has no {tool}. Choose another, or another target."
            raise CompileFailed(Finding(kind="unsupported", message=message))
        with subprocess.Popen(
            [self.tools.path(tool), *arguments],
            cwd=self.folder,
            env=self.tools.environment(self.folder),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert process.stdout
            if self._follow(process.stdout.fileno(), transcript):
                return process.wait()
            process.kill()
            return None

    def _follow(self, pipe: int, transcript: Transcript) -> bool:
        """Whether the output ended within the limits."""
        with suppress(PermissionError):  # a wide pipe lets the tool work on while we read a dump
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        with selectors.PollSelector() as selector:
            selector.register(pipe, selectors.EVENT_READ)
            while (left := self._deadline - time.monotonic()) > 0 and selector.select(left):
                if not (data := os.read(pipe, _PIPE_BYTES)):
                    return True
                transcript.feed(data)
                if len(transcript.pending) > _LARGEST_DUMP_BYTES:
                    break
        return False

    def _conclude(
        self, tool: str, transcript: Transcript, status: int | None, blame: Callable[[], str | None] = lambda: None
    ) -> str:
        messages = transcript.close(completed=status == 0)
        if messages:
            self.log += f"== {tool}\n{messages}"
        if status == 0:
            return messages
        passes = self.history.passes
        culprit = (blame() if status and status < 0 else None) or transcript.running
        if culprit and not (passes and passes[-1].failed and status and status > 0):
            self.history.record(culprit, failed=True)
        if status is None:
            raise CompileFailed(self._limit(tool, culprit))
        if status < 0:
            raise CompileFailed(diagnostics.crash(tool, signal.Signals(-status), culprit, messages))
        failed = passes[-1].name if passes and passes[-1].failed else None
        raise CompileFailed(*diagnostics.errors(tool, failed, messages))

    def _crashing_pass(self, tool: str, arguments: Sequence[str]) -> str | None:
        """A pass that crashes prints no dump, so crash again with each pass named as it begins."""
        transcript = Transcript(History(), self._scrub)
        status = self._spawn(tool, [*arguments, *outline.FLAGS], transcript)
        transcript.close(completed=False)
        return transcript.running if status and status < 0 else None

    def _limit(self, tool: str, running: str | None) -> Finding:
        passes = self.history.passes
        where = f" in the pass {running}" if running else f" after the pass {passes[-1].name}" if passes else ""
        if time.monotonic() < self._deadline:
            cause = f"The IR grew past the limit of {_LARGEST_DUMP_BYTES // 1_000_000} MB"
        else:
            cause = f"Compiling took longer than the limit of {self._seconds:g} s (NPUBOLT_COMPILE_SECONDS)"
        advice = "Unroll less (tl.range in place of tl.static_range), use smaller constants, or split the kernel."
        return Finding(kind="limit", message=f"{cause}; {tool} was stopped{where}. {advice}")

    def _scrub(self, text: str) -> str:
        for private, public in self._names.items():
            text = text.replace(private, public)
        return text.replace(quoted(SOURCE), quoted(self._source_name)).replace(f"{SOURCE}:", f"{self._source_name}:")
