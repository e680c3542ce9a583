"""`npubolt-server setup`: installs torch and the standard toolchains into the environment. It skips what is there."""

import fcntl
import importlib.util
import os
import shutil
import sys

from compiler.toolchains import installed
from host.device import build
from npubolt.local import environment_dir, setup_mark
from worker import installing
from worker.settings import WorkerSettings

TORCH = "torch==2.13.0+cpu"
"""PyPI's is a CUDA build, of several gigabytes."""
_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def install_toolchains(settings: WorkerSettings) -> None:
    for draft in installed.standard_dir().glob(".*"):  # of a run that was killed
        shutil.rmtree(draft)
    for name, wheels in installed.STANDARD.items():
        if not (folder := installed.standard_dir() / name).exists():
            print(f"Installing the toolchain {name}", flush=True)
            with installing.drafted(folder) as draft:
                installing.download(wheels, draft)
                print("Preparing its operator library", flush=True)
                installing.record_packages(name, draft, draft, settings.cache_dir)


def install_torch() -> None:
    if importlib.util.find_spec("torch") is None:
        print(f"Installing {TORCH}", flush=True)
        try:
            installing.pip_install("--no-deps", TORCH)  # a mirror may have it
        except OSError:
            index = os.environ.get("NPUBOLT_TORCH_INDEX", _TORCH_INDEX)
            installing.pip_install("--no-deps", "--retries=1", "--index-url", index, TORCH)
    elif importlib.util.find_spec("sympy"):  # else a run was stopped before torch had its dependencies
        return
    installing.pip_install("torch")
    importlib.invalidate_caches()


def main() -> None:
    try:
        environment_dir().mkdir(parents=True, exist_ok=True)
        with (environment_dir() / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            install_toolchains(WorkerSettings.from_environment())
            try:
                install_torch()
            except OSError as error:
                lacking = "Without torch, jobs can run MLIR and described launches, but no script that imports it."
                print(f"{error}\n{lacking} Install torch 2.13, and run `npubolt-server setup` again.", file=sys.stderr)
            else:
                build.library()
            setup_mark().touch()
    except OSError as error:
        sys.exit(f"npubolt-server: {error}")


if __name__ == "__main__":
    main()
