"""Builds the simulator's C++ core, as part of the package's build or alone (`python hatch_build.py`)."""

import os
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
CORE = ROOT / "simulator" / "core"
LIBRARY = "simulator/libcore.so"
# No contraction into fused multiply-adds, so that every host rounds alike.
FLAGS = ["-std=c++20", "-O3", "-fPIC", "-fvisibility=hidden", "-pthread", "-ffp-contract=off", "-fno-math-errno"]
WARNINGS = ["-Wall", "-Wextra", "-Wshadow"]


def build_core() -> None:
    compiler = os.environ.get("CXX", "c++")
    if not shutil.which(compiler):
        raise SystemExit(
            f"npubolt needs a C++20 compiler and found no '{compiler}'. Install g++ 11 or later, or set CXX."
        )
    command = [compiler, *FLAGS, *WARNINGS, *shlex.split(os.environ.get("CXXFLAGS", ""))]
    headers_changed = max(path.stat().st_mtime for path in [Path(__file__), *CORE.rglob("*.hpp")])

    def compile_source(source: Path) -> Path:
        built = ROOT / "build" / "core" / source.relative_to(CORE).with_suffix(".o")
        if not built.exists() or built.stat().st_mtime < max(headers_changed, source.stat().st_mtime):
            built.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run([*command, f"-I{CORE}", "-c", source, "-o", built], check=True)
        return built

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_source, sorted(CORE.rglob("*.cpp"))))
    # Renamed into place, since a running service may have the old file mapped.
    linked = ROOT / "build" / "libcore.so"
    subprocess.run([*command, "-shared", *objects, "-o", linked], check=True)
    linked.replace(ROOT / LIBRARY)


class BuildHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build_core()
        build_data["artifacts"].append(LIBRARY)
        build_data["pure_python"] = False
        build_data["infer_tag"] = True


if __name__ == "__main__":
    build_core()
