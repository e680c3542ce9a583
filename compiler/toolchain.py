"""What this worker's compiler accepts. Importing this loads neither LLVM nor Triton."""

from importlib.metadata import version

from compiler.options import OPTIONS
from compiler.targets import TARGETS
from npubolt.toolchain import Toolchain


def describe() -> Toolchain:
    return Toolchain(
        versions={package: version(package) for package in ("ascendnpu-ir", "triton-ascend", "llvmlite")},
        targets=list(TARGETS.values()),
        options=list(OPTIONS.values()),
    )
