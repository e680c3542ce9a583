"""A toolchain: a Triton front end, the vendor's tools and their operator library."""

import importlib.metadata
import re
import subprocess
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from compiler.executable import CoreKind
from compiler.targets import TARGETS, is_register_based
from compiler.toolchains.options import OPTIONS, applies
from npubolt.models.capabilities import Target
from npubolt.wording import nearest

Adapter = Literal["triton_3_2", "triton_3_6"]
"""The name of a module in compiler/languages and of one in host/jit."""
_ADAPTERS: dict[str, Adapter] = {"3.2.0": "triton_3_2", "3.6.": "triton_3_6"}
_BUNDLED_TOOLS = "triton/backends/ascend/bishengir"
_CANN_COMPILER = "tools/bishengir"
HIVMC = f"{_CANN_COMPILER}/bin/hivmc"
_COMPILER = "bishengir-compile"
_ANSWER_SECONDS = 60


class UnusableToolchain(OSError):
    pass


class Cann(BaseModel):
    """A CANN installation, which can make device binaries."""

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


class _TritonFinder:
    def __init__(self, packages: Path) -> None:
        self._packages = packages

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(self._packages)]) if name == "triton" else None


class FrontEnd(BaseModel, frozen=True):
    """An installation of triton-ascend."""

    packages: Path
    """Holds the package `triton`."""
    version: str

    @classmethod
    def at(cls, packages: Path) -> Self:
        found = next(iter(importlib.metadata.distributions(name="triton-ascend", path=[str(packages)])), None)
        if found is None:
            raise UnusableToolchain(f"{packages} has no triton-ascend")
        front_end = cls(packages=packages, version=found.version)
        _ = front_end.adapter
        return front_end

    @property
    def adapter(self) -> Adapter:
        for start, adapter in _ADAPTERS.items():
            if self.version.startswith(start):
                return adapter
        raise UnusableToolchain(f"npubolt has no adapter for triton-ascend {self.version}, only for 3.2.0 and 3.6")

    @property
    def tools(self) -> Path | None:
        """Those that come with it, if any do."""
        return folder if (folder := self.packages / _BUNDLED_TOOLS).is_dir() else None

    def activate(self) -> None:
        """Makes this the `triton` of the process."""
        if (loaded := sys.modules.get("triton")) is None:
            # An environment has its own torch and NumPy too, which must not take the place of ours.
            sys.meta_path.insert(0, _TritonFinder(self.packages))
            sys.path.append(str(self.packages))
        elif Path(loaded.__path__[0]).parent != self.packages:
            raise UnusableToolchain(f"this process has already imported another Triton, from {loaded.__path__[0]}")


class Toolchain(BaseModel):
    name: str
    front_end: FrontEnd
    folder: Path
    """Holds the tools in `bin`, and their operator library in `lib`."""
    version: str
    """The tools'."""
    cann: Cann | None = None
    lacks: dict[str, list[str]] = {}
    """For each variant of bishengir-compile, the options that it does not have."""
    lacks_targets: list[str] = []
    lowers: bool = False
    """Whether it takes final HIVM on to LLVM IR itself. It then has one set of tools for all chips."""
    simulates: bool = True
    """Whether we can read its operator library."""

    @classmethod
    def examine(cls, name: str, front_end: FrontEnd, folder: Path, cann: Cann | None = None) -> Self:
        """Asks the tools what they can do."""
        for needed in (_COMPILER, "bishengir-opt"):
            if not (folder / "bin" / needed).is_file():
                raise UnusableToolchain(f"{name} has no {needed}")
        version = _version_line(folder / "bin" / _COMPILER).removeprefix(f"{_COMPILER} ").split()[0]
        lowers = version.startswith("2.")
        toolchain = cls(name=name, front_end=front_end, folder=folder, version=version, cann=cann, lowers=lowers)
        known = set()
        for target in {is_register_based(target): target for target in TARGETS.values()}.values():
            tool = folder / "bin" / toolchain.tool_for(_COMPILER, target)
            if tool.is_file():
                usage = _ask(tool, "--help")
                flags = set(re.findall(r"^\s+--([\w-]+)", usage, re.MULTILINE))
                if "mlir-print-ir-after-all" not in flags:
                    raise UnusableToolchain(f"{name} cannot print the IR after each pass. 1.1.0 is the first that can")
                lacking = [option for option in OPTIONS if applies(option, target) and option not in flags]
                toolchain.lacks[tool.name] = list(dict.fromkeys(toolchain.lacks.get(tool.name, []) + lacking))
                known |= set(re.findall(r"^ +=(Ascend\S+)", usage, re.MULTILINE))
        toolchain.lacks_targets = [target for target in TARGETS if known and target not in known]
        return toolchain

    def tool_for(self, tool: str, target: Target) -> str:
        """The variant of bishengir-compile, bishengir-opt or hivmc for a chip."""
        return f"{tool}-a5" if is_register_based(target) and not self.lowers else tool

    def bitcode(self, core: CoreKind) -> list[Path]:
        """The operator library for A2 and A3, its main file first. Mixed kernels print through one of their own."""
        kind = {"vector": "aiv", "cube": "aic"}[core]
        # The files that bishengir-compile names. Those with `.O2` are the same source, optimised.
        ending = "c220.O0.bc" if self.lowers else "bc"
        files = [self.folder / "lib" / f"meta_op.{name}.{ending}" for name in (kind, f"mix.{kind}")]
        libdevice = self.front_end.packages / "triton/backends/ascend/lib/libdevice.220.bc"
        return [*files, libdevice] if core == "vector" and libdevice.exists() else files


def choose(toolchains: Sequence[Toolchain], name: str | None, target: str) -> Toolchain:
    """The one named, or else the first that has the target."""
    if name is None:
        return next((each for each in toolchains if target not in each.lacks_targets), None) or choose(
            toolchains, toolchains[0].name, target
        )
    by_name = {each.name: each for each in toolchains}
    if name not in by_name:
        raise UnusableToolchain(
            f"There is no toolchain {name!r}.{nearest(name, by_name)} There are: {', '.join(by_name)}."
        )
    if target in by_name[name].lacks_targets:
        raise UnusableToolchain(f"The toolchain {name} has no target {target}. Choose another, or another target.")
    return by_name[name]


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
