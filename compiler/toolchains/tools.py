"""Where the vendor's tools are, and what they need around them to run without CANN."""

import hashlib
import os
import shlex
from importlib.metadata import distribution
from pathlib import Path

from compiler.ir.locations import quoted
from compiler.targets import is_register_based
from compiler.toolchains.toolchain import Toolchain
from npubolt.models.capabilities import Target

ADAPTER = "triton-adapter-opt"
FINAL_MODULE, HIVMC_ARGUMENTS = "module.hivm.opt.mlir", "hivmc.arguments"
"""What our stand-in for hivmc leaves in the folder of a compilation."""
PACKAGES = "<site-packages>/"
PACKAGES_LINE = """packages=$(python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')"""
_ADAPTER_FOLDER = "triton/backends/ascend"
_PRELOAD = "libbuffered_stderr.so"
_HIVMC_NAMES = ("hivmc", "hivmc-a5")
_HIVMC_VERSION = "hivmc 0.2.0 (0000000 2026-01-01)"
_CANN_PROGRAMS = ("bin", "tools/bishengir/bin", "tools/bisheng_compiler/bin", "compiler/ccec_compiler/bin")


def tool_for(tool: str, target: Target) -> str:
    """The variant of bishengir-compile, bishengir-opt or hivmc for a chip."""
    return f"{tool}-a5" if is_register_based(target) else tool


def _stand_in(version: str) -> str:
    """bishengir-compile asks hivmc for its version, which changes the IR, and then hands it the final HIVM.

    It gets this even where there is a real hivmc, whose failure would otherwise cost the user the final HIVM.
    """
    return (
        "#!/bin/sh\n"
        f'if [ "$1" = --version ]; then echo {shlex.quote(version)}; exit; fi\n'
        f"printf '%s\\n' \"$@\" >{HIVMC_ARGUMENTS}\n"
        f'exec /bin/cat "$1" >{FINAL_MODULE}\n'
    )


class Tools:
    def __init__(self, cache: Path, toolchain: Toolchain | None = None) -> None:
        self.toolchain = toolchain or Toolchain.installed()
        self._cann = self.toolchain.cann
        self._hivmc = _stand_in(self._cann.hivmc_version if self._cann else _HIVMC_VERSION)
        hivmc = self._hivmc.encode()
        self._own = cache.resolve() / f"tools-{hashlib.sha256(hivmc).hexdigest()[:8]}"
        self._own.mkdir(parents=True, exist_ok=True)
        for name in _HIVMC_NAMES:
            self._install(name, hivmc)
        self._install(_PRELOAD, (Path(__file__).parents[1] / _PRELOAD).read_bytes())
        self._triton = Path(str(distribution("triton-ascend").locate_file(""))).resolve()
        # Final HIVM names the files of the operator library.
        self._roots = {"<cann>/": self._cann.folder} if self._cann else {}
        self._is_wheel = not (self._cann and self.toolchain.folder == self._cann.compiler)
        self._roots[PACKAGES] = self.toolchain.folder.parent if self._is_wheel else self._triton

    def _install(self, name: str, content: bytes) -> None:
        path = self._own / name
        if not path.exists() or path.read_bytes() != content:
            # Renamed into place, since other workers may be running the old file.
            draft = path.with_name(f"{name}.{os.getpid()}")
            draft.write_bytes(content)
            draft.chmod(0o755)
            draft.replace(path)

    def path(self, tool: str) -> Path:
        if tool == ADAPTER:
            return self._triton / _ADAPTER_FOLDER / tool
        folder = self._cann.compiler if self._cann and tool in _HIVMC_NAMES else self.toolchain.folder
        return folder / "bin" / tool

    def environment(self, folder: Path) -> dict[str, str]:
        environment = {
            "PATH": str(self._own),
            "TMPDIR": str(folder),
            "LD_LIBRARY_PATH": str(self._own),  # LD_PRELOAD cannot hold a path with spaces
            "LD_PRELOAD": _PRELOAD,
            "LLVM_DISABLE_SYMBOLIZATION": "1",
            "TRITON_DISABLE_LINE_INFO": "0",
        }
        if self._cann:  # hivmc starts CANN's compiler and linker
            home = self._cann.folder
            environment["PATH"] += "".join(f":{home / part}" for part in _CANN_PROGRAMS) + ":/usr/bin:/bin"
            environment["LD_LIBRARY_PATH"] += f":{home / 'lib64'}"
            environment["ASCEND_HOME_PATH"] = str(home)
        return environment

    def public_names(self, folder: Path) -> dict[str, str]:
        """What stands in results for each of this machine's folders, in messages and in MLIR's strings."""
        names = {folder: "", self._own: "", self._triton: PACKAGES} | {path: name for name, path in self._roots.items()}
        return {f"{spelling}/": name for path, name in names.items() for spelling in (str(path), _in_string(path))}

    def with_real_paths(self, module: str) -> str:
        for name, path in self._roots.items():
            module = module.replace(name, f"{_in_string(path)}/")
        return module

    def script(self, commands: list[str]) -> str:
        """A shell script that repeats a compilation's commands on another machine."""
        compiler = "$packages/ascendnpuir/bin" if self._is_wheel else "$ASCEND_HOME_PATH/tools/bishengir/bin"
        needs = f"ascendnpu-ir {self.toolchain.version}" if self._is_wheel else f"CANN ({self.toolchain.name})"
        lines = [
            "#!/bin/sh",
            f"# Run this beside the compilation's other files. It needs triton-ascend and {needs}.",
            "set -e",
            PACKAGES_LINE,
            f'export PATH="{compiler}:$packages/{_ADAPTER_FOLDER}:$PATH" TRITON_DISABLE_LINE_INFO=0',
            f"# CANN's hivmc turns final HIVM into kernel.o. Without it, stop at final HIVM: {FINAL_MODULE}.",
            f"for name in {' '.join(_HIVMC_NAMES)}; do",
            "  command -v $name >/dev/null && continue",
            "  mkdir -p stand-ins",
            f"  cat >stand-ins/$name <<'END'\n{self._hivmc}END",
            "  chmod +x stand-ins/$name",
            "done",
            'PATH="$PATH:$PWD/stand-ins"',
            "",
        ]
        return "\n".join([*lines, *commands, ""])


def _in_string(path: Path) -> str:
    return quoted(str(path))[1:-1]
