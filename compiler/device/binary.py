"""The last step, from final HIVM to kernel.o, which only CANN's hivmc can take."""

import re
import shlex
from dataclasses import dataclass

from compiler.capture.runner import Runner
from compiler.errors import CompileFailed
from compiler.executable import DeviceCode, Executable
from compiler.targets import is_register_based
from compiler.toolchains.tools import FINAL_MODULE, HIVMC_ARGUMENTS, PACKAGES, PACKAGES_LINE, tool_for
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
    tool, arguments = tool_for("hivmc", target), _arguments(runner, target)
    command = shlex.join([tool, *arguments])
    script = _script(final_name, command)
    if not runner.tools.toolchain.cann:
        note = (
            f"Final HIVM is as far as the open toolchain goes. For {ARTIFACT}, run `sh {SCRIPT}` beside this "
            f"compilation's files, on a machine with CANN. It calls `{command}`."
        )
        return Finish(script, note=note)
    runner.write(FINAL_MODULE, runner.tools.with_real_paths(final))
    try:
        runner.run(tool, arguments)
        if (binary := runner.folder / ARTIFACT).is_file():
            return Finish(script, binary.read_bytes())
        cause = Finding(kind="compile-error", message="It reported no error.")
    except CompileFailed as failure:
        cause = failure.findings[0]
    note = f"CANN's {tool} made no {ARTIFACT}. {cause.message}"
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


def _script(final_name: str, command: str) -> str:
    lines = [
        "#!/bin/sh",
        f"# Makes {ARTIFACT}. Source CANN's set_env.sh, and have the compilation's ascendnpu-ir in your python.",
        "set -e",
        PACKAGES_LINE,
        f'sed -e "s|{PACKAGES}|$packages/|g" -e "s|<cann>|$ASCEND_HOME_PATH|g" {final_name} >{FINAL_MODULE}',
        command,
    ]
    return "\n".join(lines) + "\n"
