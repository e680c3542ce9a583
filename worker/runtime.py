"""What a worker sets up once, and all its jobs share."""

import contextlib
import logging
import shutil
import site
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from compiler.cache_key import CacheKeys
from compiler.toolchains.toolchain import FrontEnd, Toolchain
from npubolt.models.capabilities import Capabilities
from npubolt.models.workers import Offers
from npubolt.namespace import ROOT
from worker.npus import DRIVER_FILES, Npus, runtime_variables
from worker.parents import Parents
from worker.sandbox import scratch, selftest
from worker.sandbox.policy import Budget, Policy
from worker.sandbox.process import SandboxError
from worker.settings import WorkerSettings

log = logging.getLogger(__name__)


class Runtime:
    """Raises a SandboxError if it cannot confine jobs. The warm parents go on warming after it returns."""

    def __init__(self, settings: WorkerSettings, capabilities: Capabilities, toolchains: Sequence[Toolchain]) -> None:
        self.toolchains = toolchains
        self._parents: dict[FrontEnd, Parents] = {}
        self._lock = threading.Lock()
        cann = toolchains[0].cann
        self.settings = settings
        self.capabilities = capabilities
        self.cache_keys = CacheKeys(capabilities)
        settings.cache_dir.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            self.folder = stack.enter_context(scratch.worker_folder(settings.scratch_dir))
            hidden = [*settings.private_paths, settings.scratch_dir]
            policy = Policy(confined=settings.sandbox == "builtin", hidden=hidden)
            self.npus = Npus(settings, cann, stack)
            for_devices = [cann.folder, *DRIVER_FILES] if cann and settings.npu_devices else []
            self._variables = runtime_variables(cann) if cann and settings.npu_devices else {}
            self._policy = policy.model_copy(update={"packages": settings.job_packages, "readable": for_devices})
            _prove(self._policy, self.folder)
            stack.callback(self._close_parents)
            self.parents(toolchains[0])
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def wait_until_warm(self, stopping: threading.Event) -> bool:
        """False if `stopping` was set first. A first start prepares the operator library, which takes a while."""
        default = self.parents(self.toolchains[0])
        for parent in (default.jobs, default.compilers):
            while not parent.wait_until_warm(timeout=0.1):
                if stopping.is_set():
                    return False
        return True

    def parents(self, toolchain: Toolchain) -> Parents:
        """A process holds one Triton. Those of other toolchains than the default start with their first job."""
        with self._lock:
            if (front_end := toolchain.front_end) not in self._parents:
                sharing = [each for each in self.toolchains if each.front_end == front_end]
                self._parents[front_end] = Parents(self.settings, sharing, self._policy, self._variables)
            return self._parents[front_end]

    def _close_parents(self) -> None:
        for parents in self._parents.values():
            parents.close()

    def has_room(self) -> bool:
        return shutil.disk_usage(self.folder).free > self.settings.full_disk_bytes

    def budget(self, seconds: float) -> Budget:
        return Budget(
            seconds=seconds,
            memory_bytes=self.settings.job_memory_bytes,
            disk_bytes=self.settings.job_disk_bytes,
            processes=self.settings.job_processes,
            output_bytes=self.settings.output_bytes,
        )

    @property
    def aliases(self) -> dict[Path, str]:
        """What users read in place of this machine's folders."""
        return {
            Path(sys.base_prefix): "<python>",
            Path(sys.prefix): "<python>",
            ROOT: "<npubolt>",
            **dict.fromkeys([*map(Path, site.getsitepackages()), *self.settings.job_packages], "<packages>"),
            **{each.front_end.packages: "<packages>" for each in self.toolchains},
            **{each.cann.folder: "<cann>" for each in self.toolchains if each.cann},
            self.settings.packages: "<packages>",
            self.settings.toolchains: "<toolchains>",
            self.settings.cache_dir: "<cache>",
            self.folder: "<scratch>",
        }


def offers(capabilities: Capabilities, settings: WorkerSettings) -> Offers:
    """For each of `store.routing.ROUTED` that jobs may set, the values that this worker can run."""
    npu = [settings.npu_target] if settings.npu_devices else []
    return {
        "executor": ["simulator", "reference", *(["npu"] if npu else [])],
        "npu": npu,
        "toolchain": [choice.name for choice in capabilities.choices],
        "target": [target.name for target in capabilities.targets],
    }


def _prove(policy: Policy, folder: Path) -> None:
    if not policy.confined:
        log.warning("NPUBOLT_SANDBOX=external: jobs can do all that this worker's user can")
        return
    try:
        selftest.prove(policy, folder)
    except SandboxError as error:
        raise SandboxError(
            f"{error}. The sandbox needs libseccomp, and Linux 5.13 or later with Landlock enabled. "
            "If workers are isolated some other way, set NPUBOLT_SANDBOX=external"
        ) from error
