"""What this worker's compiler accepts. Importing this loads neither LLVM nor Triton."""

import csv
from collections.abc import Sequence
from importlib.metadata import distribution, version
from pathlib import Path

from compiler.targets import TARGETS
from compiler.toolchains.options import OPTIONS
from compiler.toolchains.toolchain import Toolchain
from npubolt.models.capabilities import Capabilities, OfferedToolchain


class DamagedInstallation(OSError):
    pass


def check_installation() -> None:
    """triton-ascend and upstream's triton both install the package `triton`, and pip lets either overwrite it."""
    package = distribution("triton-ascend")
    recorded = csv.reader((package.read_text("RECORD") or "").splitlines())
    # Only Python's files, since a packager may strip the binaries.
    sizes = {name: int(size) for name, _, size in recorded if name.startswith("triton/") and name.endswith(".py")}
    for name, size in sizes.items():
        path = Path(str(package.locate_file(name)))
        if not path.exists() or path.stat().st_size != size:
            raise DamagedInstallation(
                f"triton-ascend's {name} was {'overwritten' if path.exists() else 'removed'}, most likely by the "
                "package `triton`, on which CUDA builds of torch depend. Run `pip uninstall -y triton` and "
                f"`pip install --force-reinstall --no-deps triton-ascend=={package.version}`"
            )


def describe(toolchains: Sequence[Toolchain] = ()) -> Capabilities:
    """The first is the default."""
    toolchains = toolchains or [Toolchain.installed()]
    return Capabilities(
        versions={package: version(package) for package in ("ascendnpu-ir", "triton-ascend", "llvmlite")},
        targets=list(TARGETS.values()),
        options=list(OPTIONS.values()),
        choices=[_choice(each, each is toolchains[0]) for each in toolchains],
    )


def _choice(toolchain: Toolchain, default: bool) -> OfferedToolchain:
    hivmc = {"hivmc": toolchain.cann.hivmc_version.removeprefix("hivmc ")} if toolchain.cann else {}
    return OfferedToolchain(
        name=toolchain.name,
        versions={"bishengir-compile": toolchain.version, **hivmc},
        default=default,
        simulates=toolchain.simulates,
        device_binaries=bool(hivmc),
        lacks=toolchain.lacks,
    )
