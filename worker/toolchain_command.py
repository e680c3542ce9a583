"""`npubolt-server toolchain`: the compilers that this machine's workers offer beside the installed one."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from compiler.device.build import Backend
from compiler.toolchains.toolchain import RECORD, Cann, Toolchain, UnusableToolchain, find
from worker.settings import WorkerSettings

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}")
_RELEASE = re.compile(r"\d+(\.\w+)+")
_RESTART = "Restart the server, or this machine's workers."


def add(settings: WorkerSettings, source: str, name: str | None = None) -> Toolchain:
    """Nothing is left of one that fails."""
    is_release = bool(_RELEASE.fullmatch(source))
    path = Path(source).expanduser().resolve()
    if not is_release and not path.is_dir():
        raise UnusableToolchain(f"{source} is neither a release of ascendnpu-ir, such as 1.1.0, nor a CANN folder")
    name = name or (source if is_release else path.name)
    if not _NAME.fullmatch(name):
        raise UnusableToolchain(f"{name!r} cannot be a name. Give a --name of letters, digits, '.', '_' and '-'")
    folder = settings.toolchains / name
    if folder.exists() or name == Toolchain.installed().name:
        raise UnusableToolchain(f"there is a toolchain {name} already. Remove it, or give another --name")
    settings.toolchains.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=settings.toolchains) as scratch:
        draft = Path(scratch) / name
        draft.mkdir()
        if is_release:
            _download(source, draft)
            toolchain = Toolchain.examine(name, draft / "ascendnpuir")
        else:
            cann = Cann.at(path)
            toolchain = Toolchain.examine(name, cann.compiler, cann)
        try:
            Backend(settings.cache_dir, toolchain)
        except (FileNotFoundError, RuntimeError):  # it has no bitcode, or none that LLVM reads
            toolchain.simulates = False
        if is_release:
            toolchain.folder = Path("ascendnpuir")
        (draft / RECORD).write_text(toolchain.model_dump_json(indent=2))
        draft.rename(folder)
    return toolchain


def remove(settings: WorkerSettings, name: str) -> None:
    """A CANN folder itself is left alone."""
    if not (_NAME.fullmatch(name) and (settings.toolchains / name / RECORD).exists()):
        raise UnusableToolchain(f"no toolchain {name} has been added")
    shutil.rmtree(settings.toolchains / name)


def _download(release: str, folder: Path) -> None:
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "install", "--no-deps", "--only-binary=:all:"]
    ran = subprocess.run([*pip, "--target", folder, f"ascendnpu-ir=={release}"], capture_output=True, errors="replace")
    if ran.returncode:
        raise UnusableToolchain(f"pip could not install ascendnpu-ir {release}:\n{ran.stderr.strip()}")


def _summary(toolchain: Toolchain) -> str:
    lines = [f"{toolchain.name}: bishengir-compile {toolchain.version}"]
    if toolchain.cann:
        lines.append(f"makes kernel.o, with {toolchain.cann.hivmc_version}")
    if not toolchain.simulates:
        lines.append("only compiles: it has no operator library that npubolt can read")
    lines += [f"{tool} lacks {', '.join(options)}" for tool, options in toolchain.lacks.items() if options]
    return "\n  ".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="npubolt-server toolchain", description="Manage this machine's compilers.")
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="show them, the default first")
    adding = actions.add_parser("add", help="download a release of ascendnpu-ir, or use the compiler in a CANN folder")
    adding.add_argument("source", metavar="RELEASE|FOLDER")
    adding.add_argument("--name", help="what jobs call it (default: the release, or the folder's name)")
    actions.add_parser("remove", help="take one away").add_argument("name")
    arguments = parser.parse_args()
    settings = WorkerSettings.from_environment()
    try:
        if arguments.action == "add":
            print(_summary(add(settings, arguments.source, arguments.name)), _RESTART, sep="\n")
        elif arguments.action == "remove":
            remove(settings, arguments.name)
            print(_RESTART)
        else:
            print(*map(_summary, find(settings.toolchains, settings.cann())), sep="\n")
    except OSError as error:
        sys.exit(f"npubolt-server: {error}.")


if __name__ == "__main__":
    main()
