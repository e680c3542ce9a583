"""What tests and benchmarks share. Importing it makes the default toolchain's the `triton` of the process."""

from compiler.toolchains import installed

TOOLCHAINS = {toolchain.name: toolchain for toolchain in installed.standard()}
DEFAULT = next(iter(TOOLCHAINS.values()))
DEFAULT.front_end.activate()
