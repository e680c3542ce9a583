"""The last step, to kernel.o, which only CANN can take."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from compiler.capture.runner import Runner
from compiler.errors import CompileFailed
from compiler.executable import DeviceCode, Executable
from compiler.targets import is_register_based
from compiler.toolchains.tools import (
    CANN_COMMANDS,
    FINAL_MODULE,
    HIVMC_ARGUMENTS,
    LLVM_FILES,
    PACKAGES,
    PACKAGES_LINE,
    with_shell_paths,
)
from npubolt.models.capabilities import Target
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding

ARTIFACT, SCRIPT = "kernel.o", "finish.sh"
_TRITON = "func_dyn_memref_args"
_DEBUG_CALL = re.compile(r"call @(?:_mlir_ciface_)?(?:print|assert|init_debug)")


@dataclass(frozen=True)
class Finish:
    script: str
    code: bytes | None = None
    note: str | None = None
    """Why there is no code."""
    warning: Finding | None = None


def finish(runner: Runner, final_name: str, final: str, target: Target) -> Finish:
    """A failure is only a warning, since the simulator needs no device binary."""
    tools = runner.tools
    if tools.toolchain.lowers:
        reached, commands, preparation = "LLVM IR", _noted_commands(runner), []
    else:
        reached, commands = "Final HIVM", [[tools.toolchain.tool_for("hivmc", target), *_arguments(runner, target)]]
        paths = f'-e "s|{PACKAGES}|$packages/|g" -e "s|<cann>|$ASCEND_HOME_PATH|g"'
        preparation = [f"sed {paths} {final_name} >{FINAL_MODULE}"]
    script = _script(tools.needs, preparation + [with_shell_paths(shlex.join(command)) for command in commands])
    if not (tools.toolchain.cann and commands):
        calls = f" It calls `{shlex.join(commands[0])}`." if len(commands) == 1 else ""
        note = (
            f"{reached} is as far as the open toolchain goes. For {ARTIFACT}, run `sh {SCRIPT}` beside this "
            f"compilation's files, on a machine with CANN.{calls}"
        )
        return Finish(script, note=note)
    runner.write(FINAL_MODULE, tools.with_real_paths(final))
    for path in (runner.folder / LLVM_FILES).glob("*.ll"):
        path.rename(runner.folder / path.name)
    (binary := runner.folder / ARTIFACT).unlink(missing_ok=True)
    try:
        for tool, *arguments in commands:
            runner.run(tool, [tools.with_real_paths(argument) for argument in arguments])
        if binary.is_file():
            return Finish(script, binary.read_bytes())
        cause = Finding(kind="compile-error", message="It reported no error.")
    except CompileFailed as failure:
        cause = failure.findings[0]
    note = f"CANN's {commands[0][0]} made no {ARTIFACT}. {cause.message}"
    return Finish(script, note=note, warning=Finding(kind=cause.kind, severity="warning", message=note))


def device_code(code: bytes, executable: Executable, final: str, options: dict[str, OptionValue]) -> DeviceCode:
    shapes = [parameter.shape for parameter in executable.parameters if parameter.shape is not None]
    is_static = all(None not in shape for shape in shapes) and options.get("enable-static-bare-ptr", True)
    obstacle = None
    if _DEBUG_CALL.search(final):
        obstacle = "it prints or asserts, which needs a channel to the host that CANN keeps closed"
    elif executable.tiling_parameters or not (_TRITON in final or is_static):
        obstacle = "it takes memref descriptors, whose layout on the device is not published. Use static shapes"
    return DeviceCode(code=code, obstacle=obstacle)


def _arguments(runner: Runner, target: Target) -> list[str]:
    if (runner.folder / HIVMC_ARGUMENTS).exists():
        _module, *flags = runner.read(HIVMC_ARGUMENTS).splitlines()
        return [FINAL_MODULE, *(flag for flag in flags if not flag.startswith("--mlir-"))]  # those ask for dumps
    # The job gave final HIVM, so bishengir-compile did not run. It tells only the -a5 tool the target.
    flags = [f"--target={target.name}"] if is_register_based(target) else []
    return [FINAL_MODULE, "--enable-debug-info=true", *flags, "-o", "kernel"]


def _noted_commands(runner: Runner) -> list[list[str]]:
    """What bishengir-compile asked of our stand-ins, less the library for the host, with every file in one folder."""
    noted = runner.read(CANN_COMMANDS) if (runner.folder / CANN_COMMANDS).exists() else ""
    commands = [command.split("\n") for command in noted.split("\n\n") if command and "--shared" not in command]
    return [[Path(word).name if word.endswith((".ll", ".o")) else word for word in command] for command in commands]


def _script(needs: str, commands: list[str]) -> str:
    heading = f"# Makes {ARTIFACT}. Source CANN's set_env.sh, and have {needs} in your python."
    return "\n".join(["#!/bin/sh", heading, "set -e", PACKAGES_LINE, *commands, ""])
