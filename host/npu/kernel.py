"""A compiled kernel, ready to launch on a device."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from host.buffers import aligned_bytes
from host.npu import cann
from host.npu.arguments import Storage, moved, pack, storages_of
from host.npu.cann import CannError
from host.npu.device import Device
from npubolt.models.execution import Grid, Outcome, Tensor, Value
from npubolt.models.result import Finding
from simulator.capacity import grid_limit, launched_programs
from simulator.kernel import Kernel
from simulator.trace import Traces


class NpuKernel:
    """Takes the place of the simulator's Kernel, which still gives the estimate and the checks."""

    def __init__(self, simulated: Kernel, device: Device) -> None:
        self.executable = simulated.executable
        self._simulated, self._device = simulated, device

    def launch(
        self,
        grid: Grid,
        arguments: Sequence[Value],
        *,
        threads: int = 1,
        reachable: Sequence[Tensor] = (),
        checks: bool = False,
        profile: bool = False,
    ) -> Outcome[Traces]:
        """Leaves the device's results in the caller's memory, or after a fault leaves that memory as it was.

        For `checks` and `profile`, the simulator also runs the launch, on copies.
        """
        if obstacle := self._obstacle(arguments, reachable):
            message = f"The device cannot run {self.executable.kernel}: {obstacle}. The simulator may."
            return Outcome([Finding(kind="unsupported", message=message)], True, "", frozenset())
        if grid_limit(self.executable, grid) or not (blocks := launched_programs(self.executable, grid)):
            return self._simulated.launch(grid, arguments)  # it runs nothing, and says why
        storages = storages_of(arguments)
        simulated: Outcome[Traces] = Outcome()
        if checks or profile:
            copies = [_aligned_copy(storage) for storage in storages]
            on_copies = moved(arguments, storages, [copy.ctypes.data for copy in copies])
            simulated = self._simulated.launch(grid, on_copies, threads=threads, checks=checks, profile=profile)
        findings = [_beside_the_device(finding) for finding in simulated.findings]
        try:
            with self._device.in_use():
                if self._device.chip != self.executable.target.name:
                    raise CannError(f"It is an {self._device.chip}, which NPUBOLT_NPU_TARGET has to name.")
                microseconds, results = self._run(grid, blocks, arguments, storages)
        except CannError as error:
            return Outcome([*findings, self._finding(error)], True, "", frozenset(), simulated.seconds)
        written = simulated.written | _store(results, storages, arguments)
        traces = None if simulated.stopped else simulated.traces
        return Outcome(findings, False, "", written, simulated.seconds, traces, measured_us=microseconds)

    def _obstacle(self, arguments: Sequence[Value], reachable: Sequence[Tensor]) -> str | None:
        if self.executable.device is None:
            return "CANN made no kernel.o of it"
        pairs = zip(self.executable.arguments, arguments, strict=True)
        if reachable or any(p.shape is not None and not isinstance(value, Tensor) and value for p, value in pairs):
            return "it takes addresses as numbers, and those of a script's tensors are the host's"
        return self.executable.device.obstacle

    def _run(
        self, grid: Grid, blocks: int, arguments: Sequence[Value], storages: list[Storage]
    ) -> tuple[float, list[NDArray[np.uint8]]]:
        executable, device = self.executable, self._device
        is_new = device.register(executable)
        addresses = [device.allocate(storage.size) for storage in storages]
        uploads = list(zip(addresses, storages, strict=True))
        supplied = {}
        if any(parameter.role == "ffts" for parameter in executable.parameters):
            supplied["ffts"] = device.ffts_address()
        if executable.workspace_bytes:
            supplied["workspace"] = device.allocate(executable.workspace_bytes * math.prod(grid))
        locks = np.full(executable.locks, executable.lock_value, np.int64)
        if executable.locks:
            supplied["locks"] = device.allocate(locks.nbytes)
            uploads.append((supplied["locks"], Storage(locks.ctypes.data, locks.nbytes)))
        block = pack(executable.parameters, moved(arguments, storages, addresses), grid, supplied)
        # A binary's first launch also loads it, which is not to be timed. The second starts from the same inputs.
        for _ in range(1 + is_new):
            for address, storage in uploads:
                device.copy(address, storage.address, storage.size, cann.HOST_TO_DEVICE)
            microseconds = device.run(executable, blocks, block)
        results = [np.empty(storage.size, np.uint8) for storage in storages]
        for result, address in zip(results, addresses, strict=True):
            device.copy(result.ctypes.data, address, result.size, cann.DEVICE_TO_HOST)
        return microseconds, results

    def _finding(self, error: CannError) -> Finding:
        kernel = self.executable.kernel
        if error.code in cann.TIMEOUTS:
            limit = f"{self._device.access.seconds:g} s (NPUBOLT_NPU_SECONDS)"
            return Finding(kind="limit", message=f"{kernel} did not end on the device, which waits {limit}. {error}")
        if error.code == cann.OUT_OF_MEMORY:
            return Finding(kind="limit", message=f"The tensors and workspace of {kernel} do not fit. {error}")
        if error.code in cann.KERNEL_FAULTS:
            return Finding(kind="device-error", message=f"{kernel} failed on the device. {error}")
        return Finding(kind="service", message=f"The worker could not run {kernel} on its device. {error}")


def _aligned_copy(storage: Storage) -> NDArray[np.uint8]:
    copy = aligned_bytes(storage.size)
    copy[:] = storage.view()
    return copy


def _beside_the_device(finding: Finding) -> Finding:
    """What only the simulator cannot do is no fault of the launch."""
    if finding.kind != "unsupported":
        return finding
    message = f"The launch ran on the device, but has no estimate or checks. {finding.message}"
    return finding.model_copy(update={"severity": "advice", "message": message})


def _store(results: list[NDArray[np.uint8]], storages: list[Storage], arguments: Sequence[Value]) -> set[int]:
    """Returns the positions of the arguments whose storage changed. The others may be mapped read-only."""
    changed = []
    for result, storage in zip(results, storages, strict=True):
        if not np.array_equal(result, storage.view()):
            storage.view()[:] = result
            changed.append(storage)
    return {
        position
        for position, value in enumerate(arguments)
        if isinstance(value, Tensor) and any(storage.holds(value) for storage in changed)
    }
