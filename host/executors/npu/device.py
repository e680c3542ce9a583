"""A job's hold on its device: a context, a stream, and the binaries that it has registered."""

import ctypes
import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from compiler.executable import Executable
from host.executors.npu import cann
from host.executors.npu.cann import Cann, CannError
from host.protocol import NpuAccess

_SECTOR_BYTES = 32


class Device:
    """Opened by the first launch, since pytest's process is a fork, which could not use its parent's context."""

    def __init__(self, access: NpuAccess) -> None:
        self.access = access
        self._runtime: Cann | None = None
        self._held: ExitStack | None = None
        self._stubs: dict[bytes, ctypes.Array[ctypes.c_char]] = {}
        self._numbers = itertools.count()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """For one launch. A fault leaves the context unusable, so any failure resets it; the next launch reopens."""
        try:
            if self._held is None:
                self._open()
            self._cann.call("aclrtSetCurrentContext", self._context)  # each thread has its own
            self._allocations: list[int] = []
            yield
            for address in self._allocations:
                self._cann.call("aclrtFree", address)
        except BaseException:
            with suppress(CannError):
                self.close()
            raise

    def close(self) -> None:
        """Frees the device's memory too. When a process ends, the driver does all this for it."""
        held, self._held = self._held, None
        try:
            if held:
                held.close()
        finally:
            self._stubs.clear()

    @property
    def _cann(self) -> Cann:
        if self._runtime is None:
            runtime = Cann(self.access.libraries)
            runtime.call("aclInit", None)  # once in a process
            self._runtime = runtime
        return self._runtime

    def _open(self) -> None:
        runtime = self._cann
        held = self._held = ExitStack()
        runtime.call("aclrtSetDevice", self.access.device)
        held.callback(runtime.call, "aclrtResetDevice", self.access.device)
        self.chip = runtime.chip()
        self._context = runtime.create("aclrtGetCurrentContext")
        self._stream = runtime.create("aclrtCreateStream")
        # The plain call would wait for a kernel that hangs.
        held.callback(runtime.call, "aclrtDestroyStreamForce", self._stream)
        self._events = []
        for _ in range(2):
            self._events.append(runtime.create("aclrtCreateEventWithFlag", cann.EVENT_TIME_LINE))
            held.callback(runtime.call, "aclrtDestroyEvent", self._events[-1])

    def register(self, executable: Executable) -> bool:
        """False if it has been already."""
        assert executable.device and self._held
        code = executable.device.code
        if code in self._stubs:
            return False
        # The runtime reads the binary in place, and knows a kernel by any address that stays ours: this one does both.
        stub = self._stubs[code] = ctypes.create_string_buffer(code, len(code))
        magic = cann.MAGIC_GENERAL if "cube" in executable.objects else cann.MAGIC_VECTOR
        handle = ctypes.c_void_p()
        binary = cann.Binary(magic, 0, ctypes.addressof(stub), len(code))
        self._cann.call("rtDevBinaryRegister", ctypes.byref(binary), ctypes.byref(handle))
        self._held.callback(self._cann.call, "rtDevBinaryUnRegister", handle)
        unique = f"{executable.kernel}_{next(self._numbers)}"
        self._cann.call("rtFunctionRegister", handle, stub, unique.encode(), executable.kernel.encode(), 0)
        return True

    def allocate(self, size: int) -> int:
        """Until the launch ends. Never empty, and with room for the whole sectors that the chip's copies touch."""
        padded = -(-size // _SECTOR_BYTES) * _SECTOR_BYTES + _SECTOR_BYTES
        self._allocations.append(self._cann.create("aclrtMalloc", padded, cann.MALLOC_HUGE_FIRST))
        return self._allocations[-1]

    def copy(self, target: int, source: int, size: int, direction: int) -> None:
        if size:
            self._cann.call("aclrtMemcpy", target, size, source, size, direction)

    def ffts_address(self) -> int:
        """Of the registers through which cores signal one another."""
        address, length = ctypes.c_uint64(), ctypes.c_uint32()
        self._cann.call("rtGetC2cCtrlAddr", ctypes.byref(address), ctypes.byref(length))
        return address.value

    def run(self, executable: Executable, blocks: int, arguments: bytes) -> float:
        """Waits for the kernel, and returns the microseconds between the device's events before and after it."""
        assert executable.device
        call, stream, (start, end) = self._cann.call, self._stream, self._events
        call("aclrtRecordEvent", start, stream)
        call("rtKernelLaunch", self._stubs[executable.device.code], blocks, arguments, len(arguments), None, stream)
        call("aclrtRecordEvent", end, stream)
        call("aclrtSynchronizeStreamWithTimeout", stream, max(1, round(self.access.seconds * 1000)))
        milliseconds = ctypes.c_float()
        call("aclrtEventElapsedTime", ctypes.byref(milliseconds), start, end)
        return round(milliseconds.value * 1000, 3)
