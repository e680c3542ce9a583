"""The calls of CANN's runtime that we make, as its public headers declare them.

See acl/acl.h, acl/acl_rt.h, acl/error_codes/rt_error_codes.h and runtime/{kernel,rt_ffts}.h.
"""

import ctypes
from ctypes import POINTER, c_char_p, c_float, c_int, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2
MALLOC_HUGE_FIRST = 0
EVENT_TIME_LINE = 8
MAGIC_VECTOR, MAGIC_GENERAL = 0x41415246, 0x43554245

OUT_OF_MEMORY = 207001
TIMEOUTS = {
    107019: "the wait timed out",
    107020: "the task timed out",
    507014: "a cube core timed out",
    507034: "a vector core timed out",
    507046: "the wait for the stream timed out",
    507048: "a mixed kernel timed out",
}
KERNEL_FAULTS = {
    507015: "a cube core raised an exception",
    507016: "a cube core trapped",
    507035: "a vector core raised an exception",
    507036: "a vector core trapped",
    507042: "a cube core read out of bounds",
    507043: "a cube core wrote out of bounds",
    507044: "a vector core read out of bounds",
    507045: "a vector core wrote out of bounds",
    507049: "a mixed kernel raised an exception",
    507050: "a mixed kernel trapped",
}
_MEANINGS = {
    107000: "a parameter is invalid",
    107001: "there is no such device",
    107002: "the thread has no context",
    207000: "the feature is not supported",
    OUT_OF_MEMORY: "the device is out of memory",
    207004: "there is no device",
    207006: "permission was denied",
    507010: "the device's heartbeat was lost",
    507027: "the binary has no such kernel",
    507033: "the device could not be set up",
    507899: "the driver failed",
    **TIMEOUTS,
    **KERNEL_FAULTS,
}


class Binary(ctypes.Structure):
    """rtDevBinary_t"""

    _fields_ = (("magic", c_uint32), ("version", c_uint32), ("data", c_void_p), ("length", c_uint64))


_HANDLE = POINTER(c_void_p)
SIGNATURES: dict[str, list[type]] = {
    "aclInit": [c_char_p],
    "aclrtSetDevice": [c_int32],
    "aclrtResetDevice": [c_int32],
    "aclrtGetCurrentContext": [_HANDLE],
    "aclrtSetCurrentContext": [c_void_p],
    "aclrtCreateStream": [_HANDLE],
    "aclrtDestroyStreamForce": [c_void_p],
    "aclrtSynchronizeStreamWithTimeout": [c_void_p, c_int32],
    "aclrtCreateEventWithFlag": [_HANDLE, c_uint32],
    "aclrtDestroyEvent": [c_void_p],
    "aclrtRecordEvent": [c_void_p, c_void_p],
    "aclrtEventElapsedTime": [POINTER(c_float), c_void_p, c_void_p],
    "aclrtMalloc": [_HANDLE, c_size_t, c_int],
    "aclrtFree": [c_void_p],
    "aclrtMemcpy": [c_void_p, c_size_t, c_void_p, c_size_t, c_int],
    # CANN marks these as deprecated, but they are what triton-ascend launches this compiler's binaries with.
    "rtDevBinaryRegister": [POINTER(Binary), _HANDLE],
    "rtDevBinaryUnRegister": [c_void_p],
    "rtFunctionRegister": [c_void_p, c_void_p, c_char_p, c_char_p, c_uint32],
    "rtGetC2cCtrlAddr": [POINTER(c_uint64), POINTER(c_uint32)],
    "rtKernelLaunch": [c_void_p, c_uint32, c_void_p, c_uint32, c_void_p, c_void_p],
}


class CannError(Exception):
    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code


class Cann:
    def __init__(self, folder: Path) -> None:
        try:
            runtime, self._acl = (ctypes.CDLL(str(folder / name)) for name in ("libruntime.so", "libascendcl.so"))
            self._functions = {name: getattr(self._acl if name[0] == "a" else runtime, name) for name in SIGNATURES}
            self._acl.aclGetRecentErrMsg.restype = self._acl.aclrtGetSocName.restype = c_char_p
        except (OSError, AttributeError) as error:
            advice = "Start the worker under CANN's set_env.sh, by which its libraries find each other."
            raise CannError(f"CANN's runtime could not be loaded: {error}. {advice}") from error
        for name, function in self._functions.items():
            function.argtypes = SIGNATURES[name]

    def call(self, name: str, *arguments: object) -> None:
        if code := self._functions[name](*arguments):
            meaning = f": {_MEANINGS[code]}" if code in _MEANINGS else ""
            details = (self._acl.aclGetRecentErrMsg() or b"").decode(errors="replace").strip()
            raise CannError(f"{name} failed with {code}{meaning}.\n{details}".strip(), code)

    def create(self, name: str, *arguments: object) -> int:
        """For a call that returns a handle through its first parameter."""
        handle = c_void_p()
        self.call(name, ctypes.byref(handle), *arguments)
        return handle.value or 0

    def chip(self) -> str:
        return (self._acl.aclrtGetSocName() or b"unknown chip").decode(errors="replace")
