"""A worker's devices, each of which serves one job at a time."""

import fcntl
import re
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from compiler.targets import TARGETS
from compiler.toolchains.toolchain import Cann
from host.protocol import NpuAccess
from worker.settings import WorkerSettings

_NODE = re.compile(r"davinci(\d+)")
# Every process that uses a device opens these too.
_SHARED_NODES = ("davinci_manager", "devmm_svm", "hisi_hdc")
DRIVER_FILES = [
    *map(Path, ("/usr/local/Ascend/driver", "/etc/ascend_install.info", "/etc/hdcBasic.cfg", "/proc/modules"))
]


@dataclass(frozen=True)
class Npu:
    nodes: list[Path]
    """What its job's sandbox may open."""
    access: NpuAccess


class Npus:
    """Raises an OSError if the settings name devices that cannot be used."""

    def __init__(self, settings: WorkerSettings, cann: Cann | None, cleanup: ExitStack) -> None:
        self._free: deque[Npu] = deque()
        for node in settings.npu_devices:
            if cann is None:
                raise OSError("NPUBOLT_NPU_DEVICES needs CANN's hivmc and runtime. Set NPUBOLT_CANN_DIR")
            if settings.npu_target not in TARGETS or not TARGETS[settings.npu_target].runnable:
                raise OSError(f"NPUBOLT_NPU_TARGET is {settings.npu_target!r}, which is no A2 or A3 chip")
            if not (_NODE.fullmatch(node.name) and node.exists()):
                raise OSError(f"NPUBOLT_NPU_DEVICES names {node}, which is no device such as /dev/davinci0")
            _claim(node, settings.scratch_dir, cleanup)
            shared = [path for name in _SHARED_NODES if (path := node.with_name(name)).exists()]
            # In a container, the driver's library opens every device that it sees, and fails if one is refused. The
            # runtime counts those from 0.
            visible = _devices_in(node.parent)
            access = NpuAccess(
                libraries=cann.folder / "lib64", device=visible.index(node), seconds=settings.npu_seconds
            )
            self._free.append(Npu([*visible, *shared], access))

    def has_free(self) -> bool:
        return bool(self._free)

    def take(self) -> Npu:
        """Only the thread that claims jobs may, after `has_free`."""
        return self._free.popleft()

    def give_back(self, npu: Npu) -> None:
        self._free.append(npu)


def _claim(node: Path, folder: Path, cleanup: ExitStack) -> None:
    lock = cleanup.enter_context((folder / f"npubolt-{node.name}.lock").open("a"))
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise OSError(f"{node} is another worker's, or is named twice in NPUBOLT_NPU_DEVICES") from None


def _devices_in(folder: Path) -> list[Path]:
    numbers = {path: int(name[1]) for path in folder.iterdir() if (name := _NODE.fullmatch(path.name))}
    return sorted(numbers, key=numbers.__getitem__)


def runtime_variables(cann: Cann) -> dict[str, str]:
    """CANN's runtime finds the packages that it loads onto a device by these, and silently skips any that it misses."""
    return dict.fromkeys(("ASCEND_HOME_PATH", "ASCEND_AICPU_PATH"), str(cann.folder))
