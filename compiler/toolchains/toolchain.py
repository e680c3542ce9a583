"""The copies of the vendor's compiler that a worker has: the one that npubolt installs, and those added beside it."""

import re
import subprocess
from importlib.metadata import distribution
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from compiler.targets import TARGETS, is_register_based
from compiler.toolchains.options import OPTIONS, applies

RECORD = "toolchain.json"
"""Describes an added toolchain, in its folder."""
COMPILERS = ("bishengir-compile", "bishengir-compile-a5")
_CANN_COMPILER = "tools/bishengir"
HIVMC = f"{_CANN_COMPILER}/bin/hivmc"
_ANSWER_SECONDS = 60


class UnusableToolchain(OSError):
    pass


class Cann(BaseModel):
    """A CANN installation that can turn final HIVM into a device binary."""

    folder: Path
    hivmc_version: str
    """The line that `hivmc --version` prints."""

    @classmethod
    def at(cls, folder: Path) -> Self:
        folder = folder.resolve()
        hivmc = folder / HIVMC
        if not hivmc.is_file():
            raise UnusableToolchain(f"{folder} has no {HIVMC}, so it is not CANN 8.5 or later")
        return cls(folder=folder, hivmc_version=_version_line(hivmc))

    @property
    def compiler(self) -> Path:
        return self.folder / _CANN_COMPILER


class Toolchain(BaseModel):
    name: str
    folder: Path
    """Holds the tools in `bin`, and their operator library in `lib`."""
    version: str
    cann: Cann | None = None
    lacks: dict[str, list[str]] = {}
    """For each of COMPILERS, the options that it does not have."""
    simulates: bool = True
    """Whether our back end can read its operator library."""

    @classmethod
    def installed(cls, cann: Cann | None = None) -> Self:
        package = distribution("ascendnpu-ir")
        folder = Path(str(package.locate_file("ascendnpuir"))).resolve()
        return cls(name=package.version, folder=folder, version=package.version, cann=cann)

    @classmethod
    def examine(cls, name: str, folder: Path, cann: Cann | None = None) -> Self:
        """Asks the tools what they can do."""
        for needed in ("bishengir-compile", "bishengir-opt"):
            if not (folder / "bin" / needed).is_file():
                raise UnusableToolchain(f"{name} has no {needed}")
        lacks = {}
        for target in {is_register_based(target): target for target in TARGETS.values()}.values():
            tool = folder / "bin" / COMPILERS[is_register_based(target)]
            if tool.is_file():
                flags = set(re.findall(r"^\s+--([\w-]+)", _ask(tool, "--help"), re.MULTILINE))
                if "mlir-print-ir-after-all" not in flags:
                    raise UnusableToolchain(f"{name} cannot print the IR after each pass. 1.1.0 is the first that can")
                lacks[tool.name] = [option for option in OPTIONS if applies(option, target) and option not in flags]
        version = _version_line(folder / "bin" / COMPILERS[0]).removeprefix(f"{COMPILERS[0]} ").split()[0]
        return cls(name=name, folder=folder, version=version, cann=cann, lacks=lacks)


def find(folder: Path, cann: Cann | None = None) -> list[Toolchain]:
    """The installed one, then those that were added to `folder`. `cann` finishes what a wheel's compiler makes."""
    found = [Toolchain.installed(cann)]
    for record in sorted(folder.glob(f"[!.]*/{RECORD}")):
        added = Toolchain.model_validate_json(record.read_bytes())
        if added.name == found[0].name:  # an upgrade has made it the installed one
            continue
        added.folder = (record.parent / added.folder).resolve()
        if not (added.folder / "bin").is_dir():
            raise UnusableToolchain(
                f"the toolchain {added.name} has lost its tools. Run `npubolt-server toolchain remove {added.name}`"
            )
        if added.cann:  # it may have been upgraded in place
            now = Toolchain.examine(added.name, added.folder, Cann.at(added.cann.folder))
            found.append(now.model_copy(update={"simulates": added.simulates}))
        else:
            found.append(added.model_copy(update={"cann": cann}))
    return found


def _version_line(tool: Path) -> str:
    lines = _ask(tool, "--version").strip().splitlines() or ["unknown"]
    return next((line for line in lines if line.startswith(tool.name)), lines[0]).strip()


def _ask(tool: Path, flag: str) -> str:
    try:
        answer = subprocess.run(
            [tool, flag], stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=_ANSWER_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise UnusableToolchain(f"{tool} did not answer {flag} in {_ANSWER_SECONDS} seconds") from error
    if answer.returncode:
        raise UnusableToolchain(f"{tool} does not run here: {answer.stderr.strip()[-500:] or answer.returncode}")
    return answer.stdout
