"""Where the vendor's tools are, and what they need around them to run without CANN."""

import hashlib
import os
import shlex
from pathlib import Path

from compiler.ir.locations import quoted
from compiler.toolchains.toolchain import Toolchain

ADAPTER, TRITON_OPT = "triton-adapter-opt", "triton-opt"
"""A front end has one of them."""
FINAL_MODULE = "module.hivm.opt.mlir"
HIVMC_ARGUMENTS = "hivmc.arguments"
CANN_COMMANDS, LLVM_FILES = "cann.commands", "llvm"
"""What our stand-ins leave in the folder of a compilation."""
PACKAGES = "<site-packages>/"
PACKAGES_LINE = """packages=$(python -c 'import importlib.metadata as m
print(m.distribution("triton-ascend").locate_file(""))' 2>/dev/null) ||
  { echo "Your python has no triton-ascend. The top of this script says what it needs." >&2; exit 1; }"""
_FRONT_END_TOOLS = {ADAPTER: "triton/backends/ascend", TRITON_OPT: "triton/_C"}
_PRELOAD = "libbuffered_stderr.so"
_HIVMC_NAMES = ("hivmc", "hivmc-a5")
_HIVMC_VERSION = "hivmc 0.2.0 (0000000 2026-01-01)"
_CANN_PROGRAMS = ("bin", "tools/bishengir/bin", "tools/bisheng_compiler/bin", "compiler/ccec_compiler/bin")
# bishengir-compile hands its LLVM IR to CANN's compiler, and what that made to the linker.
_BISHENG = f"""#!/bin/sh
/bin/mkdir -p {LLVM_FILES}
printf '%s\\n' "${{0##*/}}" "$@" '' >>{CANN_COMMANDS}
for argument; do
  [ "$previous" = -o ] && : >"$argument"
  case $argument in *.ll) /bin/cp "$argument" {LLVM_FILES}/;; esac
  previous=$argument
done
"""


def _hivmc(version: str) -> str:
    """bishengir-compile asks hivmc for its version, which changes the IR, and then hands it the final HIVM."""
    return (
        "#!/bin/sh\n"
        f'if [ "$1" = --version ]; then echo {shlex.quote(version)}; exit; fi\n'
        f"printf '%s\\n' \"$@\" >{HIVMC_ARGUMENTS}\n"
        f'exec /bin/cat "$1" >{FINAL_MODULE}\n'
    )


class Tools:
    """The compiler gets stand-ins even where there is a CANN, whose failure would otherwise cost the user the IR."""

    def __init__(self, cache: Path, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self._cann = toolchain.cann
        if toolchain.lowers:
            self._stand_ins, self._stand_in = ("bisheng", "ld.lld"), _BISHENG
        else:
            self._stand_ins = _HIVMC_NAMES
            self._stand_in = _hivmc(self._cann.hivmc_version if self._cann else _HIVMC_VERSION)
        self._own = cache.resolve() / f"tools-{hashlib.sha256(self._stand_in.encode()).hexdigest()[:8]}"
        self._own.mkdir(parents=True, exist_ok=True)
        for name in self._stand_ins:
            self._install(name, self._stand_in.encode())
        self._install(_PRELOAD, (Path(__file__).parents[1] / _PRELOAD).read_bytes())
        self._triton = toolchain.front_end.packages
        # Final HIVM names the files of the operator library.
        self._roots = {"<cann>/": self._cann.folder} if self._cann else {}
        self._is_bundled = toolchain.folder == toolchain.front_end.tools
        self._is_canns = bool(self._cann and toolchain.folder == self._cann.compiler)
        self._roots[PACKAGES] = self._triton if self._is_bundled or self._is_canns else toolchain.folder.parent

    def _install(self, name: str, content: bytes) -> None:
        path = self._own / name
        if not path.exists() or path.read_bytes() != content:
            # Renamed into place, since other workers may be running the old file.
            draft = path.with_name(f"{name}.{os.getpid()}")
            draft.write_bytes(content)
            draft.chmod(0o755)
            draft.replace(path)

    def path(self, tool: str) -> Path:
        if tool in _FRONT_END_TOOLS:
            return self._triton / _FRONT_END_TOOLS[tool] / tool
        if self._cann and tool in self._stand_ins:
            candidates = [self._cann.folder / part / tool for part in _CANN_PROGRAMS]
            return next((path for path in candidates if path.is_file()), candidates[0])
        return self.toolchain.folder / "bin" / tool

    @property
    def ttir_tool(self) -> str:
        return ADAPTER if self.path(ADAPTER).is_file() else TRITON_OPT

    def environment(self, folder: Path) -> dict[str, str]:
        environment = {
            "PATH": str(self._own),
            "BISHENG_INSTALL_PATH": str(self._own),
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
            if not self.toolchain.lowers:
                del environment["BISHENG_INSTALL_PATH"]
        return environment

    def public_names(self, folder: Path) -> dict[str, str]:
        """What stands in results for each of this machine's folders, in messages and in MLIR's strings."""
        names = {folder: "", self._own: "", self._triton: PACKAGES} | {path: name for name, path in self._roots.items()}
        return {f"{spelling}/": name for path, name in names.items() for spelling in (str(path), _in_string(path))}

    def with_real_paths(self, module: str) -> str:
        for name, path in self._roots.items():
            module = module.replace(name, f"{_in_string(path)}/")
        return module

    @property
    def needs(self) -> str:
        """What another machine has to install."""
        front_end = f"triton-ascend {self.toolchain.front_end.version}"
        if self._is_canns:
            return f"{front_end} and CANN ({self.toolchain.name})"
        return front_end if self._is_bundled else f"{front_end} and ascendnpu-ir {self.toolchain.version}"

    def script(self, commands: list[str]) -> str:
        """A shell script that repeats a compilation's commands on another machine."""
        folder = self.toolchain.folder
        tools = "$ASCEND_HOME_PATH/tools/bishengir" if self._is_canns else f"$packages/{self._relative(folder)}"
        lines = [
            "#!/bin/sh",
            f"# Run this beside the compilation's other files. It needs {self.needs}.",
            "set -e",
            PACKAGES_LINE,
            f'export PATH="{tools}/bin:$packages/{_FRONT_END_TOOLS[self.ttir_tool]}:$PATH" TRITON_DISABLE_LINE_INFO=0',
            f"# CANN makes kernel.o. Without it, stop at {FINAL_MODULE}{' and LLVM IR' * self.toolchain.lowers}.",
            f"for name in {' '.join(self._stand_ins)}; do",
            "  command -v $name >/dev/null && continue",
            "  mkdir -p stand-ins",
            f"  cat >stand-ins/$name <<'END'\n{self._stand_in}END",
            "  chmod +x stand-ins/$name",
            "done",
            'PATH="$PATH:$PWD/stand-ins"',
            "",
        ]
        return "\n".join([*lines, *map(with_shell_paths, commands), ""])

    def _relative(self, path: Path) -> Path:
        return path.relative_to(self._roots[PACKAGES])


def with_shell_paths(command: str) -> str:
    """For a script that has PACKAGES_LINE. The public names have brackets, so they stand in single quotes."""
    return command.replace(PACKAGES, """'"$packages"'/""").replace("<cann>/", """'"$ASCEND_HOME_PATH"'/""")


def _in_string(path: Path) -> str:
    return quoted(str(path))[1:-1]
