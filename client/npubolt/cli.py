"""The `npubolt` command. It imports the rest only once the arguments are good, so that help comes at once."""

import argparse
import io
import sys
import traceback

from npubolt import __version__


def main() -> None:
    parser = _parser()
    arguments, rest = parser.parse_known_args()
    # Paths may also come after a flag, which argparse does not allow within a subcommand.
    if unknown := [word for word in rest if word.startswith("-") or arguments.command != "run"]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if rest:
        arguments.paths += rest
    try:
        sys.exit(_execute(arguments))
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(2)  # Python's own 1 would say that the job failed


def _execute(arguments: argparse.Namespace) -> int:
    from npubolt import passes, run
    from npubolt.client import Client
    from npubolt.errors import NpuboltError
    from npubolt.terminal import plain

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a job may print what this terminal's encoding lacks
    command = {"run": run.run, "passes": passes.passes, "diff": passes.diff}[arguments.command]
    try:
        with Client() as client:
            return command(client, arguments)
    except NpuboltError as error:
        print(f"npubolt: {plain(str(error))}", file=sys.stderr)
        return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="npubolt",
        description="Compile and run Ascend NPU kernels on an npubolt server.",
        epilog="The server is NPUBOLT_URL, with NPUBOLT_TOKEN, or else the one that you run on this machine.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser(
        "run",
        help="submit a job and show its result",
        description="Submit a job and show its result. Ctrl-C cancels it.",
        epilog="Exits with 0 if the job passed, 1 if it failed, and 2 otherwise.",
    )
    add = run.add_argument
    add("paths", nargs="+", metavar="PATH", help="a Python or MLIR file, a folder, or data that the job needs")
    add("--target", metavar="T", help="the chip to compile for, such as Ascend910B4")
    add("--option", action="append", default=[], type=_option, metavar="NAME=VALUE", help="a compiler option")
    add("--passes", action="append", metavar="P,Q", help="run just these bishengir-opt passes on an MLIR file")
    add("--launch", metavar="FILE", help="a JSON description of one launch; the tensors that it names are sent too")
    add("-k", dest="select", metavar="EXPR", help="run only the tests that match, as pytest does")
    add("--compile-only", action="store_true", help="compile every launch, and run none")
    add("--json", action="store_true", help="print the job as JSON, and nothing else")
    add("--entry", metavar="PATH", help="the file or folder to run, if there are several")
    add("--env", action="append", default=[], type=_pair, metavar="NAME=VALUE", help="a variable for the job")
    add("--ignore", action="append", default=[], metavar="KIND", help="a kind of finding that does not fail the job")
    add("--no-cache", action="store_true", help="compile afresh")
    add("--project", help="the project that the job belongs to")
    add("--name", help="the job's name in the history")
    add("--label", action="append", default=[], type=_pair, metavar="NAME=VALUE", help="a label to find the job by")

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
    return parser


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _option(text: str) -> tuple[str, str]:
    """A bare name switches the option on, as it does for the vendor's tools."""
    return _pair(text if "=" in text else f"{text}=true")
