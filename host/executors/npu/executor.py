"""Launches kernels on a device."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from compiler.executable import Executable
from host.buffers import aligned_bytes
from host.compilations import CompiledKernel
from host.executors.npu import cann
from host.executors.npu.arguments import Storage, moved, pack, storages_of
from host.executors.npu.cann import CannError
from host.executors.npu.device import Device
from host.executors.protocol import Call, Signature
from host.executors.simulator import SimulatorExecutor
from npubolt.models.execution import Grid, Outcome, Tensor, Value
from npubolt.models.result import Finding
from simulator.capacity import grid_limit, launched_grid, launched_programs, lock_words
from simulator.kernel import Observer
from simulator.trace import Traces


class NpuExecutor:
    """The simulator still gives the estimate and the checks."""

    caveat = None

    def __init__(self, simulator: SimulatorExecutor, device: Device, checks: bool) -> None:
        self._simulator, self._device, self._checks = simulator, device, checks

    def signature(self, kernel: CompiledKernel) -> Signature:
        return self._simulator.signature(kernel)

    def run(self, call: Call, profile: bool = False, observer: Observer | None = None) -> Outcome[Traces]:
        """Leaves the device's results in the caller's memory, or after a fault leaves that memory as it was.

        For checks and `profile`, the simulator also runs the launch, on copies.
        """
        executable, grid, arguments = call.kernel.executable, call.grid, call.arguments
        if obstacle := _obstacle(executable, call):
            message = f"The device cannot run {executable.kernel}: {obstacle}. The simulator may."
            return Outcome([Finding(kind="unsupported", message=message)], stopped=True)
        if grid_limit(executable, grid) or not (blocks := launched_programs(executable, grid)):
            return self._simulator.run(call)  # it runs nothing, and says why
        storages = storages_of(arguments)
        simulated: Outcome[Traces] = Outcome()
        if self._checks or profile:
            copies = [_aligned_copy(storage) for storage in storages]
            on_copies = moved(arguments, storages, [copy.ctypes.data for copy in copies])
            simulated = self._simulator.run(replace(call, arguments=on_copies), profile)
        findings = [_beside_the_device(finding) for finding in simulated.findings]
        try:
            with self._device.in_use():
                if self._device.chip != executable.target.name:
                    raise CannError(f"It is an {self._device.chip}, which NPUBOLT_NPU_TARGET has to name.")
                microseconds, results = self._run(executable, grid, blocks, arguments, storages)
        except CannError as error:
            return Outcome([*findings, self._finding(executable.kernel, error)], True, seconds=simulated.seconds)
        written = simulated.written | _store(results, storages, arguments)
        traces = None if simulated.stopped else simulated.traces
        return Outcome(findings, False, "", written, simulated.seconds, traces, measured_us=microseconds)

    def _run(
        self, executable: Executable, grid: Grid, blocks: int, arguments: Sequence[Value], storages: list[Storage]
    ) -> tuple[float, list[NDArray[np.uint8]]]:
        device = self._device
        is_new = device.register(executable)
        addresses = [device.allocate(storage.size) for storage in storages]
        uploads = list(zip(addresses, storages, strict=True))
        supplied, grids = {}, {"asked_grid": grid, "grid": launched_grid(executable, grid)}
        if any(parameter.role == "ffts" for parameter in executable.parameters):
            supplied["ffts"] = device.ffts_address()
        if executable.workspace_bytes:
            supplied["workspace"] = device.allocate(executable.workspace_bytes * math.prod(grids["grid"]))
        locks = np.array(lock_words(executable, grid), np.int64)
        if locks.size:
            supplied["locks"] = device.allocate(locks.nbytes)
            uploads.append((supplied["locks"], Storage(locks.ctypes.data, locks.nbytes)))
        block = pack(executable.parameters, moved(arguments, storages, addresses), grids, supplied)
        # A binary's first launch also loads it, which is not to be timed. The second starts from the same inputs.
        for _ in range(1 + is_new):
            for address, storage in uploads:
                device.copy(address, storage.address, storage.size, cann.HOST_TO_DEVICE)
            microseconds = device.run(executable, blocks, block)
        results = [np.empty(storage.size, np.uint8) for storage in storages]
        for result, address in zip(results, addresses, strict=True):
            device.copy(result.ctypes.data, address, result.size, cann.DEVICE_TO_HOST)
        return microseconds, results

    def _finding(self, kernel: str, error: CannError) -> Finding:
        if error.code in cann.TIMEOUTS:
            limit = f"{self._device.access.seconds:g} s (NPUBOLT_NPU_SECONDS)"
            return Finding(kind="limit", message=f"{kernel} did not end on the device, which waits {limit}. {error}")
        if error.code == cann.OUT_OF_MEMORY:
            return Finding(kind="limit", message=f"The tensors and workspace of {kernel} do not fit. {error}")
        if error.code in cann.KERNEL_FAULTS:
            return Finding(kind="device-error", message=f"{kernel} failed on the device. {error}")
        return Finding(kind="service", message=f"The worker could not run {kernel} on its device. {error}")


def _obstacle(executable: Executable, call: Call) -> str | None:
    if executable.device is None:
        return "CANN made no kernel.o of it"
    pairs = zip(executable.arguments, call.arguments, strict=True)
    if call.reachable or any(p.shape is not None and not isinstance(value, Tensor) and value for p, value in pairs):
        return "it takes addresses as numbers, and those of a script's tensors are the host's"
    return executable.device.obstacle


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
