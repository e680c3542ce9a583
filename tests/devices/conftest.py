"""One service with a second toolchain and a device. CANN and the device are stand-ins."""

import fcntl
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from worker.settings import WorkerSettings

STAND_IN = Path(__file__).with_name("stand_in")


@pytest.fixture(scope="session")
def cache():
    return WorkerSettings().cache_dir


@pytest.fixture(scope="session")
def cann(tmp_path_factory, cache):
    """A folder laid out as CANN's, with `python` for what its library calls. Beside it, `dev` has the nodes."""
    folder = tmp_path_factory.mktemp("vendor") / "cann-9.9"
    for part in ("lib64", "tools/bishengir/bin", "python"):
        (folder / part).mkdir(parents=True)
    shutil.copy(STAND_IN / "hivmc", folder / "tools/bishengir/bin")
    library = folder / "lib64/libruntime.so"
    include = f"-I{sysconfig.get_path('include')}"
    subprocess.run(["cc", "-shared", "-fPIC", "-Wall", include, STAND_IN / "runtime.c", "-o", library], check=True)
    library.with_name("libascendcl.so").symlink_to(library)
    shutil.copy(STAND_IN / "npu_stand_in.py", folder / "python")
    # The jobs' warm parent runs this, while it can still read the checkout.
    (folder / "python/start.pth").write_text(f"import npu_stand_in; npu_stand_in.prepare({str(cache)!r})\n")
    (folder.parent / "dev").mkdir()
    for name in ("davinci3", "davinci5", "davinci_manager"):
        (folder.parent / "dev" / name).touch()
    return folder


@pytest.fixture(scope="session")
def toolchain_command():
    def run(folder, *words):
        environment = os.environ | {"NPUBOLT_TOOLCHAINS_DIR": str(folder)}
        command = [sys.executable, "-P", "-m", "app", "toolchain", *words]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def toolchains(cache, toolchain_command):
    """Kept between runs, since 1.1.0 is a large download."""
    folder = cache / "test-toolchains"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another process of this run may be downloading it
        if not (folder / "1.1.0").exists():
            added = toolchain_command(folder, "add", "1.1.0")
            assert added.returncode == 0, added.stderr
    return folder


@pytest.fixture(scope="session")
def equipped(start_service, cann, toolchains):
    """A client of a service that has the stand-ins and 1.1.0."""
    devices = cann.parent / "dev/davinci5"
    settings = {"cann_dir": cann, "npu_devices": devices, "job_packages": cann / "python", "toolchains_dir": toolchains}
    with start_service(**settings, job_memory_bytes=6 * 10**9) as service:
        yield service.client
