"""Where the vendor's tools are, and what they need around them to run without CANN."""

import os
import shlex
from importlib.metadata import distribution
from pathlib import Path

from compiler.locations import quoted
from compiler.targets import is_register_based
from npubolt.toolchain import Target

ADAPTER = "triton-adapter-opt"
_FOLDERS = {"ascendnpu-ir": "ascendnpuir/bin", "triton-ascend": "triton/backends/ascend"}
_PRELOAD = "libbuffered_stderr.so"
# bishengir-compile asks hivmc for its version, which changes the IR, and hands it the final HIVM.
_HIVMC = '#!/bin/sh\n[ "$1" != --version ] || echo "hivmc 0.2.0 (0000000 2026-01-01)"\n'
_HIVMC_NAMES = ("hivmc", "hivmc-a5")


def tool_for(tool: str, target: Target) -> str:
    """The variant of bishengir-compile or bishengir-opt for a chip."""
    return f"{tool}-a5" if is_register_based(target) else tool


class Tools:
    def __init__(self, cache: Path) -> None:
        self._own = cache.resolve() / "tools"
        self._own.mkdir(parents=True, exist_ok=True)
        for name in _HIVMC_NAMES:
            self._install(name, _HIVMC.encode())
        self._install(_PRELOAD, Path(__file__).with_name(_PRELOAD).read_bytes())
        self._roots = {package: Path(str(distribution(package).locate_file(""))).resolve() for package in _FOLDERS}

    def _install(self, name: str, content: bytes) -> None:
        path = self._own / name
        if not path.exists() or path.read_bytes() != content:
            # Renamed into place, since other workers may be running the old file.
            draft = path.with_name(f"{name}.{os.getpid()}")
            draft.write_bytes(content)
            draft.chmod(0o755)
            draft.replace(path)

    def path(self, tool: str) -> Path:
        package = "triton-ascend" if tool == ADAPTER else "ascendnpu-ir"
        return self._roots[package] / _FOLDERS[package] / tool

    def environment(self, folder: Path) -> dict[str, str]:
        return {
            "PATH": str(self._own),
            "TMPDIR": str(folder),
            "LD_LIBRARY_PATH": str(self._own),  # LD_PRELOAD cannot hold a path with spaces
            "LD_PRELOAD": _PRELOAD,
            "LLVM_DISABLE_SYMBOLIZATION": "1",
            "TRITON_DISABLE_LINE_INFO": "0",
        }

    def public_names(self, folder: Path) -> dict[str, str]:
        """What stands in results for each of this machine's folders, in messages and in MLIR's strings."""
        names = {folder: "", self._own: ""} | dict.fromkeys(self._roots.values(), "<site-packages>/")
        return {
            f"{spelling}/": name for path, name in names.items() for spelling in (str(path), quoted(str(path))[1:-1])
        }


def script(commands: list[str]) -> str:
    """A shell script that repeats a compilation's commands on another machine."""
    search_path = ":".join(f"$packages/{folder}" for folder in _FOLDERS.values())
    lines = [
        "#!/bin/sh",
        "# Run this beside the compilation's other files, with a python that has ascendnpu-ir and triton-ascend.",
        "set -e",
        """packages=$(python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')""",
        f'export PATH="{search_path}:$PATH" TRITON_DISABLE_LINE_INFO=0',
        "# CANN's hivmc turns final HIVM into kernel.o. Without it, stop at final HIVM: module.hivm.opt.mlir.",
        f"for name in {' '.join(_HIVMC_NAMES)}; do",
        "  command -v $name >/dev/null && continue",
        "  mkdir -p stand-ins",
        f"  printf %b {shlex.quote(_HIVMC.encode('unicode_escape').decode())} >stand-ins/$name",
        "  chmod +x stand-ins/$name",
        "done",
        'PATH="$PATH:$PWD/stand-ins"',
        "",
    ]
    return "\n".join([*lines, *commands, ""])
