"""What stands behind runtime.c: a strict device, which checks each call and runs launches on the simulator.

It shares no code with the executor. It learns a kernel's signature from the binary, and reads the argument block as a
C structure. Its addresses are not the host's, and a launch runs only when its stream is waited for.
"""

import ctypes
import itertools
import math
import re
import struct
import tempfile
import threading
from pathlib import Path

import numpy as np

from compiler.executable import GridMapping
from compiler.pipeline import Compiler
from compiler.request import CompileRequest
from compiler.toolchains.installed import standard
from npubolt.models.execution import Tensor
from simulator.kernel import Kernel

FFTS = 0x7F00_1234_5678
INVALID, VECTOR_EXCEPTION = 107000, 507035
_FIELDS = {"bool": "i", "int8": "b3x", "int16": "h2x", "int32": "i", "int64": "q", "float16": "e2x", "float32": "f"}

failures = {}
"""For a call's name: how many of its calls succeed first, and the code with which the next one fails."""
calls = []
violations = []
_kernels = {}


def prepare(cache):
    global _compiler, chip
    _compiler, chip = Compiler(Path(cache), standard()[0]), Chip()


def call(name, words):
    calls.append(name)
    if name in failures:
        wait, code = failures.pop(name)
        if not wait:
            chip.say(f"EE9999: {name} was made to fail")
            return code
        failures[name] = wait - 1, code
    try:
        assert name == "aclInit" or chip.message, "aclInit comes first"
        has_context = chip.context and chip.current.get(threading.get_ident()) == chip.context
        assert has_context or name in ("aclInit", "aclrtSetDevice", "aclrtSetCurrentContext"), "there is no context"
        return getattr(chip, name)(*memoryview(words).cast("Q")) or 0
    except (AssertionError, KeyError) as error:
        violations.append(f"{name}: {error!r}")
        chip.say(violations[-1])
        return INVALID


class Chip:
    def __init__(self):
        self.message = self.context = None
        self.current = {}
        self.memory, self.streams, self.events, self.binaries, self.functions = {}, {}, {}, {}, {}
        self.clock_us = 0
        self._handles = itertools.count(0x1240_0000_0000, 1 << 32)

    def say(self, text):
        if self.message:
            self.message.value = text.encode()[: len(self.message) - 1]

    def _new(self, place):
        handle = ctypes.c_uint64.from_address(place).value = next(self._handles)
        return handle

    def aclInit(self, config, message, size):
        assert not config and not self.message, "it is called once"
        self.message = (ctypes.c_char * size).from_address(message)

    def aclrtSetDevice(self, device):
        assert not self.context
        self.device = device
        self.context = self.current[threading.get_ident()] = next(self._handles)

    def aclrtResetDevice(self, device):
        assert device == self.device
        self.context = None
        for table in (self.memory, self.streams, self.events, self.binaries, self.functions):
            table.clear()

    def aclrtGetCurrentContext(self, place):
        ctypes.c_uint64.from_address(place).value = self.context

    def aclrtSetCurrentContext(self, context):
        assert context == self.context
        self.current[threading.get_ident()] = context

    def aclrtCreateStream(self, place):
        self.streams[self._new(place)] = []

    def aclrtDestroyStreamForce(self, stream):
        del self.streams[stream]

    def aclrtCreateEventWithFlag(self, place, flag):
        assert flag == 8, "only ACL_EVENT_TIME_LINE keeps a time"
        self.events[self._new(place)] = None

    def aclrtDestroyEvent(self, event):
        del self.events[event]

    def aclrtRecordEvent(self, event, stream):
        assert event in self.events
        self.events[event] = None
        self.streams[stream].append(lambda: self.events.update({event: self.clock_us}))

    def aclrtEventElapsedTime(self, place, start, end):
        assert None not in (self.events[start], self.events[end]), "the events have not happened"
        ctypes.c_float.from_address(place).value = (self.events[end] - self.events[start]) / 1000

    def aclrtSynchronizeStreamWithTimeout(self, stream, milliseconds):
        assert 0 < milliseconds < 2**31
        tasks, self.streams[stream] = self.streams[stream], []
        return next(filter(None, (task() for task in tasks)), 0)

    def aclrtMalloc(self, place, size, policy):
        assert size and policy == 0
        self.memory[self._new(place)] = np.full(size, 0xA5, np.uint8)

    def aclrtFree(self, address):
        assert not any(self.streams.values()), "a kernel may be using it"
        del self.memory[address]

    def _at(self, address):
        """The allocation, and the offset in it."""
        return self.memory[address >> 32 << 32], address % (1 << 32)

    def aclrtMemcpy(self, target, room, source, size, kind):
        assert 0 < size <= room and not any(self.streams.values()), "this call does not wait for a stream"
        block, offset = self._at({1: target, 2: source}[kind])
        assert offset + size <= block.size
        device = block.ctypes.data + offset
        ctypes.memmove(*((device, source) if kind == 1 else (target, device)), size)

    def rtDevBinaryRegister(self, magic, version, data, length, place):
        binary = ctypes.string_at(data, length)
        assert binary.startswith(b"\x7fELF") and version == 0
        if binary not in _kernels:
            with tempfile.TemporaryDirectory() as folder:
                request = CompileRequest(ir=binary[4:].decode(), target="Ascend910B4")
                _kernels[binary] = Kernel(_compiler.compile(request, Path(folder)).executable)
        assert magic == (0x43554245 if b"func_core_type<AIC>" in binary else 0x41415246)
        self.binaries[self._new(place)] = binary, data

    def rtDevBinaryUnRegister(self, handle):
        del self.binaries[handle]

    def rtFunctionRegister(self, handle, stub, name, symbol, mode):
        assert stub not in self.functions and ctypes.string_at(name) and mode == 0
        assert ctypes.string_at(symbol).decode() == _kernels[self.binaries[handle][0]].executable.kernel
        self.functions[stub] = handle

    def rtGetC2cCtrlAddr(self, address, length):
        ctypes.c_uint64.from_address(address).value, ctypes.c_uint32.from_address(length).value = FFTS, 32

    def rtKernelLaunch(self, stub, blocks, block, size, shared, stream):
        binary, data = self.binaries[self.functions[stub]]
        assert ctypes.string_at(data, len(binary)) == binary, "the binary was freed"
        kernel = _kernels[binary]
        parameters = kernel.executable.parameters
        layout = struct.Struct("".join(_FIELDS[p.dtype] if p.shape is None else "P" for p in parameters) + "0P")
        assert size == layout.size and not shared and 0 < blocks <= 65535
        fields = list(zip(parameters, layout.unpack(ctypes.string_at(block, size)), strict=True))
        grid = tuple(value for p, value in fields if p.role == "grid") or (blocks, 1, 1)
        if b"func_dyn_memref_args" in binary:  # a Triton kernel, whose own launcher always packs these
            assert re.fullmatch("ffts locks workspace (user )*grid grid grid", " ".join(p.role for p in parameters))
        if blocks != math.prod(grid):  # one on each core, and it is for the kernel to loop over the grid
            assert blocks == (20 if "cube" in kernel.executable.objects else 40) < math.prod(grid)
            kernel = Kernel(kernel.executable.model_copy(update={"mapping": GridMapping(loops=True)}))
        for parameter, value in fields:
            self._check_supplied(kernel.executable, parameter.role, value, math.prod(grid))
        values = [value if p.shape is None else self._buffer(p, value) for p, value in fields if p.role == "user"]

        def run():
            self.clock_us += 2 + blocks / 4
            outcome = kernel.launch(grid, values)
            return VECTOR_EXCEPTION if any(finding.severity == "error" for finding in outcome.findings) else 0

        self.streams[stream].append(run)

    def _check_supplied(self, executable, role, value, programs):
        if role == "ffts":
            assert value == FFTS
        elif role == "workspace":
            wanted = executable.workspace_bytes * programs
            assert self.memory[value].size >= wanted if wanted else value == 0
        elif role == "locks":
            wanted = [executable.locks.value] * executable.locks.ordered
            assert list(self.memory[value].view(np.int64)[: len(wanted)]) == wanted if wanted else value == 0

    def _buffer(self, parameter, address):
        block, offset = self._at(address)
        element = 2 if parameter.dtype == "bfloat16" else np.dtype(parameter.dtype).itemsize
        shape = tuple(extent or (block.size - offset) // element for extent in parameter.shape)
        return Tensor("a tensor", block.ctypes.data + offset, block.ctypes.data, block.size, element, shape)
