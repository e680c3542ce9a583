"""`npubolt-server toolchain`: the compilers that this machine's workers offer beside the standard ones."""

import argparse
import re
import shutil
import sys
from pathlib import Path

from compiler.toolchains.installed import RECORD, STANDARD, find
from compiler.toolchains.toolchain import HIVMC, Toolchain, UnusableToolchain
from worker import installing
from worker.settings import WorkerSettings

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}")
_RELEASE = re.compile(r"(?:(triton-ascend|ascendnpu-ir)==)?((\d+)(?:\.\w+)+)")
_RESTART = "Restart the server, or this machine's workers."


def add(settings: WorkerSettings, source: str, name: str | None = None) -> Toolchain:
    path = Path(source).expanduser().resolve()
    wheels: list[str] = []
    if release := _RELEASE.fullmatch(source):
        package = release[1] or ("triton-ascend" if int(release[3]) >= 3 else "ascendnpu-ir")
        wheels, usual = [f"{package}=={release[2]}"], "triton-" * (package == "triton-ascend") + release[2]
    elif path.suffix == ".whl" and path.is_file():
        package, _, rest = path.name.partition("-")
        wheels, usual = [str(path)], "triton-" * (package == "triton_ascend") + rest.partition("-")[0]
    elif path.is_dir():
        usual = path.name
    else:
        kinds = "a release such as 1.1.0 or 3.6.0.post4, a wheel, a Python environment nor a CANN folder"
        raise UnusableToolchain(f"{source} is neither {kinds}")
    name = name or usual
    if not _NAME.fullmatch(name):
        raise UnusableToolchain(f"{name!r} cannot be a name. Give a --name of letters, digits, '.', '_' and '-'")
    if (settings.toolchains / name).exists() or name in STANDARD:
        raise UnusableToolchain(f"there is a toolchain {name} already. Remove it, or give another --name")
    with installing.drafted(settings.toolchains / name) as draft:
        if wheels:
            installing.download(wheels, draft)
            return installing.record_packages(name, draft, draft, settings.cache_dir)
        if not (path / HIVMC).exists() and (packages := _site_packages(path)):
            return installing.record_packages(name, draft, packages, settings.cache_dir)
        return installing.record_cann(name, draft, path, settings.cache_dir)


def _site_packages(environment: Path) -> Path | None:
    """Takes the environment's folder, or its site-packages."""
    folders = [environment, *environment.glob("lib/python3*/site-packages")]
    return next((each for each in folders if (each / "triton").is_dir() or (each / "ascendnpuir").is_dir()), None)


def remove(settings: WorkerSettings, name: str) -> None:
    """A CANN folder or an environment is itself left alone."""
    if not (_NAME.fullmatch(name) and (settings.toolchains / name / RECORD).exists()):
        raise UnusableToolchain(f"no toolchain {name} has been added")
    shutil.rmtree(settings.toolchains / name)


def _summary(toolchain: Toolchain) -> str:
    lines = [f"{toolchain.name}: bishengir-compile {toolchain.version}, triton-ascend {toolchain.front_end.version}"]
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
    adding = actions.add_parser(
        "add",
        help="install a release or wheel of triton-ascend or ascendnpu-ir, or use the one in an environment or in CANN",
    )
    adding.add_argument("source", metavar="RELEASE|WHEEL|FOLDER")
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
