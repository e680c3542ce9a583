"""The `npubolt` command. It imports the rest only once the arguments are good, so that help comes at once."""

import argparse
import io
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from npubolt import __version__
from npubolt.cli.command import split

_LISTS = {"run": "paths", "download": "names"}
_MODULES = {"run": "run", "passes": "passes", "diff": "passes", "profile": "profiling", "debug": "debug"}
_MODULES |= {"accuracy": "inquiring", "bisect": "inquiring", "targets": "choices", "options": "choices"}


def main() -> None:
    parser, run = _parsers()
    words, own = sys.argv[1:], None
    if words[:1] == ["run"]:
        own = split(words[1:], run)
        words = ["run", *own.ours]
        run.set_defaults(args=own.args, runner=own.runner)
    arguments, rest = parser.parse_known_args(words)
    # Paths may also come after a flag, which argparse does not allow within a subcommand.
    if unknown := [word for word in rest if word.startswith("-") or arguments.command not in _LISTS]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if rest:
        getattr(arguments, _LISTS[arguments.command]).extend(rest)
    if own and not (arguments.paths or own.runner):
        run.error("name a file, a folder or a command such as pytest")
    try:
        sys.exit(_execute(arguments))
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(2)  # Python's own 1 would say that the job failed


def _execute(arguments: argparse.Namespace) -> int:
    from npubolt.errors import NpuboltError
    from npubolt.wording import plain

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a job may print what this terminal's encoding lacks
    try:
        if arguments.command == "exec":
            from npubolt.cli.execute import execute

            return execute(arguments)
        return _with_server(arguments)
    except BrokenPipeError:
        raise
    except (NpuboltError, OSError) as error:
        print(f"npubolt: {plain(str(error))}", file=sys.stderr)
        return 2


def _with_server(arguments: argparse.Namespace) -> int:
    import logging

    from npubolt.http import links
    from npubolt.http.client import Client

    logging.basicConfig(format="npubolt: %(message)s")
    module = import_module(f"npubolt.cli.{_MODULES.get(arguments.command, 'history')}")
    command: Callable[[Client, argparse.Namespace], int] = getattr(module, arguments.command)
    url, share = links.shared(getattr(arguments, "job", "")) or (None, None)
    with Client(url, share=share, retry_seconds=arguments.retry) as client:
        return command(client, arguments)


def _parsers() -> tuple[argparse.ArgumentParser, argparse.ArgumentParser]:
    """The whole command's, and that of `run`."""
    parser = argparse.ArgumentParser(
        prog="npubolt",
        description="Compile and run Ascend NPU kernels on an npubolt server.",
        epilog="The server is NPUBOLT_URL, with NPUBOLT_TOKEN, or else the one that you run on this machine.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for add_commands in (_add_run, _add_history, _add_passes, _add_profile, _add_inquiries, _add_debug):
        add_commands(commands)
    commands.add_parser("targets", help="list the chips that --target takes")
    commands.add_parser("options", help="list the compiler options that --option takes")
    for command in commands.choices.values():
        meaning = "how long to go on trying a server that is away or busy (default: %(default)s)"
        command.add_argument("--retry", type=float, default=60, metavar="SECONDS", help=meaning)
    _add_exec(commands)
    return parser, commands.choices["run"]


def _add_exec(commands: Any) -> None:
    add = commands.add_parser("exec", help="run a script in this process, with no server").add_argument
    add("--target", metavar="T", help="the chip to compile for, such as Ascend910B4")
    add("--toolchain", metavar="NAME", help="the compiler, such as triton-3.6")
    add("--ignore", action="append", default=[], metavar="KIND", help="a kind of finding that does not fail the run")
    add("script", type=Path, metavar="SCRIPT")
    add("args", nargs=argparse.REMAINDER, metavar="ARGS", help="for the script")


def _add_run(commands: Any) -> None:
    run = commands.add_parser(
        "run",
        help="submit a job and show its result",
        usage="%(prog)s [FLAGS] PATH... [-- ARGS]\n       %(prog)s [FLAGS] pytest [ARGS]\n"
        "       %(prog)s [FLAGS] python SCRIPT [ARGS]",
        description="Submit a job and show its result. Ctrl-C cancels it. "
        "Several targets or toolchains, or several values of an option, make a job for each combination.",
        epilog="Exits with 0 if every job passed, 1 if one failed or fell behind its baseline, and 2 otherwise.",
    )
    add = run.add_argument
    add("paths", nargs="*", metavar="PATH", help="a Python or MLIR file, FILE::TEST, a folder, or data for the job")
    add("--target", action="append", default=[], metavar="T", help="the chip to compile for, such as Ascend910B4")
    add("--option", action="append", default=[], type=_option, metavar="NAME=VALUE", help="a compiler option")
    add("--passes", action="append", metavar="P,Q", help="run just these bishengir-opt passes on an MLIR file")
    add("--launch", metavar="FILE", help="a JSON description of one launch; the tensors that it names are sent too")
    add("-k", dest="select", metavar="EXPR", help="run only the tests that match, as pytest does")
    add("--shards", type=_shards, metavar="N", help="split a suite over the workers: a number of shards, or auto")
    add("--compile-only", action="store_true", help="compile every launch, and run none")
    add("--json", action="store_true", help="print the job as JSON, and nothing else")
    add("--entry", metavar="PATH", help="the file or folder to run, if there are several")
    add("--env", action="append", default=[], type=_pair, metavar="NAME=VALUE", help="a variable for the job")
    add("--with", dest="packages", action="append", default=[], metavar="SPEC", help="a Python package for the job")
    add("--requirements", action="append", default=[], type=Path, metavar="FILE", help="a file of such packages")
    add("--ignore", action="append", default=[], metavar="KIND", help="a kind of finding that does not fail the job")
    add("--no-cache", action="store_true", help="compile afresh")
    add("--no-checks", dest="checks", action="store_false", help="do not look for races or uninitialised data")
    add("--no-profile", dest="profile", action="store_false", help="do not estimate the launches' times")
    add("--executor", metavar="NAME", help="simulator, reference or npu (default: the simulator, if it has the chip)")
    add(
        "--toolchain",
        action="append",
        default=[],
        metavar="NAME[,NAME]",
        help="the compiler, such as triton-3.6; several are compared",
    )
    add("--accuracy", action="store_true", help="compare each output with float64: rounding, precision or wrong?")
    add("--bisect", action="store_true", help="find the first pass that changes a result")
    add("--only-launch", type=int, metavar="N", help="apply --accuracy and --bisect to this launch alone, from 0")
    _add_tolerance(run)
    add("--record", action="store_const", const={}, help="keep the first program of the first launch for npubolt debug")
    add("--record-at", dest="record", type=_program, metavar="LAUNCH[:PROGRAM]", help="keep this one instead")
    add("--project", help="the project that the job belongs to")
    add("--name", help="the job's name in the history")
    add("--label", action="append", default=[], type=_pair, metavar="NAME=VALUE", help="a label to find the job by")
    add("--junit", type=Path, metavar="FILE", help="write the results as JUnit XML")
    add("--summary", type=Path, metavar="FILE", help="append a summary in Markdown, with links")
    add("--idempotency-key", metavar="KEY", help="a second run with this key follows the first one's jobs")
    add("--baseline", metavar="JOB|NAME=VALUE", help="fail if a kernel got slower or needs more UB than in that job")
    for name, what in (("time", "estimated time"), ("ub", "UB use")):
        meaning = f"by how much {what} may rise over the baseline's (default: %(default)s)"
        add(f"--max-{name}-rise", type=_percent, default=5, metavar="PERCENT", help=meaning)


def _add_history(commands: Any) -> None:
    add = commands.add_parser("jobs", help="list the history, newest first").add_argument
    add("text", nargs="?", metavar="TEXT", help="text in a job's name, id, labels or kernels")
    for name in ("status", "person", "project", "target", "kernel"):
        add(f"--{name}", help=f"only jobs with this {name}")
    add("--label", action="append", default=[], metavar="NAME[=VALUE]", help="only jobs with this label")
    add("--pinned", action="store_const", const=True, help="only pinned jobs")
    add("--limit", type=int, default=20, metavar="N", help="at most so many (default: %(default)s)")
    add("--json", action="store_true", help="print them as JSON")

    def about(name: str, text: str, several: bool = False) -> Any:
        add = commands.add_parser(name, help=text).add_argument
        add("jobs" if several else "job", nargs="+" if several else None, metavar="JOB", help="a job's id or link")
        return add

    add = about("show", "show a job's output and result")
    add("--follow", action="store_true", help="go on until it ends")
    add("--json", action="store_true", help="print it as JSON")
    add = about("download", "save a job's artifacts")
    add("names", nargs="*", metavar="NAME", help="an artifact, a folder of them or a pattern (default: all)")
    add("-o", "--output", metavar="FOLDER", help="where to put them (default: npubolt-ID)")
    add("--list", action="store_true", help="only list them")
    add("--force", action="store_true", help="replace files that have other contents")
    about("cancel", "stop jobs", several=True)
    about("delete", "remove jobs from the history", several=True)
    about("pin", "keep jobs for good", several=True)("--remove", action="store_true", help="unpin them")
    add = about("share", "print a link with which anyone can read a job")
    add("--days", type=float, help="how long it lasts (default: 30)")
    add("--revoke", action="store_true", help="end all of the job's links instead")
    add = commands.add_parser("shares", help="list the share links that still work").add_argument
    add("--project", help="only this project's (default: all of yours)")


def _add_passes(commands: Any) -> None:
    passes = commands.add_parser("passes", help="list a job's passes, search them, or print the IR after one")
    diff = commands.add_parser("diff", help="show what a pass changed, or where two jobs first differ")
    for command in (passes, diff):
        command.add_argument("job", metavar="JOB", help="a job's id or link")
        command.add_argument("--pass", dest="step", metavar="PASS", help="a pass's index or name")
        command.add_argument("--compilation", type=int, default=0, metavar="N", help="which of the job's, from 0")
    passes.add_argument("--all", action="store_true", help="also list the passes that changed nothing")
    passes.add_argument("--find", metavar="TEXT", help="list the passes in which this text appears or vanishes")
    diff.add_argument("other", nargs="?", metavar="OTHER", help="a second job")
    diff.add_argument("--exact", action="store_true", help="also show lines in which only value names changed")


def _add_profile(commands: Any) -> None:
    add = commands.add_parser("profile", help="show where a launch's time would go").add_argument
    add("job", metavar="JOB", help="a job's id or link")
    add("--launch", type=int, metavar="N", help="which of the job's, from 0 (default: the slowest)")
    add("--export", type=Path, metavar="FOLDER", help="write a Chrome trace and the CSV files of msprof op")
    add("--json", action="store_true", help="print the profile as JSON")


def _add_inquiries(commands: Any) -> None:
    for name, text in (
        ("accuracy", "tell whether a job's results are within rounding, lost to precision, or wrong"),
        ("bisect", "find the first pass that changes a job's results"),
    ):
        command = commands.add_parser(
            name,
            help=text,
            description=f"{text.capitalize()}. Unless the job has the answer, a linked job repeats it.",
            epilog="Exits with 1 if a result is wrong, with 2 if there is no answer, and otherwise with 0.",
        )
        command.add_argument("job", metavar="JOB", help="a job's id or link")
        command.add_argument("--launch", type=int, metavar="N", help="which of the job's, from 0 (default: all)")
        _add_tolerance(command)
        command.add_argument("--json", action="store_true", help="print the answers as JSON")


def _add_tolerance(command: argparse.ArgumentParser) -> None:
    meaning = "what counts as rounding in outputs of a type, such as float16=1e-2"
    command.add_argument(
        "--tolerance", action="append", default=[], type=_tolerance, metavar="DTYPE=RTOL[,ATOL]", help=meaning
    )


def _add_debug(commands: Any) -> None:
    add = commands.add_parser(
        "debug",
        help="move through one program of a launch, with gdb's words",
        description="Move through one program of a launch, forwards and backwards. If the job has no recording of it, "
        "a linked job makes one. Type `help` there for the commands.",
    ).add_argument
    add("job", metavar="JOB", help="a job's id or link")
    add("--launch", type=int, metavar="N", help="which of the job's, from 0")
    add("--program", type=int, metavar="N", help="which of the launch's, from 0")
    add("--finding", type=int, nargs="?", const=1, metavar="N", help="start at a finding of the sanitizer, from 1")
    add("-ex", dest="commands", action="append", metavar="COMMAND", help="run this and leave; may be repeated")


def _tolerance(text: str) -> tuple[str, dict[str, float]]:
    dtype, _, numbers = text.partition("=")
    with suppress(ValueError):
        if len(values := [float(number) for number in numbers.split(",")]) <= 2:
            return dtype.strip().removeprefix("torch."), dict(zip(("rtol", "atol"), values, strict=False))
    raise argparse.ArgumentTypeError(f"{text!r} is not DTYPE=RTOL[,ATOL], such as float16=1e-2,1e-3")


def _program(text: str) -> dict[str, int]:
    with suppress(ValueError):
        if len(numbers := [int(number) for number in text.split(":")]) <= 2:
            return dict(zip(("launch", "program"), numbers, strict=False))
    raise argparse.ArgumentTypeError(f"{text!r} is not LAUNCH[:PROGRAM], such as 0:3")


def _percent(text: str) -> float:
    with suppress(ValueError):
        if (percent := float(text.strip().removesuffix("%"))) >= 0:
            return percent
    raise argparse.ArgumentTypeError(f"{text!r} is not a percentage, such as 5 or 2.5%")


def _shards(text: str) -> int | str:
    if text != "auto" and not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number from 1 nor auto")
    return text if text == "auto" else int(text)


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _option(text: str) -> tuple[str, str]:
    """A bare name switches the option on, as it does for the vendor's tools."""
    return _pair(text if "=" in text else f"{text}=true")
