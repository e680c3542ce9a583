"""What this worker's compiler accepts. Importing this loads neither LLVM nor Triton."""

from collections.abc import Sequence
from importlib.metadata import version

from compiler.targets import TARGETS
from compiler.toolchains.options import OPTIONS
from compiler.toolchains.toolchain import Toolchain
from npubolt.models.capabilities import Capabilities, OfferedToolchain


def describe(toolchains: Sequence[Toolchain]) -> Capabilities:
    """The first is the default."""
    versions = {"llvmlite": version("llvmlite")}
    for default in toolchains[:1]:
        tools = {} if default.front_end.tools == default.folder else {"ascendnpu-ir": default.version}
        versions = tools | {"triton-ascend": default.front_end.version} | versions
    lacking = set(TARGETS).intersection(*(each.lacks_targets for each in toolchains)) if toolchains else set()
    return Capabilities(
        versions=versions,
        targets=[target for target in TARGETS.values() if target.name not in lacking],
        options=list(OPTIONS.values()),
        choices=[_choice(each, each is toolchains[0]) for each in toolchains],
    )


def _choice(toolchain: Toolchain, default: bool) -> OfferedToolchain:
    hivmc = {"hivmc": toolchain.cann.hivmc_version.removeprefix("hivmc ")} if toolchain.cann else {}
    return OfferedToolchain(
        name=toolchain.name,
        versions={"triton-ascend": toolchain.front_end.version, "bishengir-compile": toolchain.version, **hivmc},
        default=default,
        simulates=toolchain.simulates,
        device_binaries=bool(hivmc),
        lacks=toolchain.lacks,
        lacks_targets=toolchain.lacks_targets,
    )
