"""Keeps a sandbox's signals inside it on kernels before 6.12, whose Landlock cannot.

The filter refers each signalling call to the warm parent. The target is a register, so it cannot change once judged.
"""

import contextlib
import errno
import fcntl
import os
import struct

_NOTIF_RECV = 0xC0502100
_NOTIF_SEND = 0xC0182101
_NOTIFICATION = struct.Struct("=QI20xi44x")  # its id, the calling thread, the call's first argument
_RESPONSE = struct.Struct("=QqiI")  # the id, a result, an error, flags
_CONTINUE = 1


def judge(listener: int) -> None:
    with contextlib.suppress(OSError):  # the caller died or was interrupted meanwhile
        call, caller, target = _NOTIFICATION.unpack(fcntl.ioctl(listener, _NOTIF_RECV, bytes(_NOTIFICATION.size)))
        error = _refusal(caller, target)
        fcntl.ioctl(listener, _NOTIF_SEND, _RESPONSE.pack(call, 0, -error, 0 if error else _CONTINUE))


def _refusal(caller: int, target: int) -> int:
    try:
        group = os.getpgid(caller)
        inside = os.getpgid(target) == group if target > 0 else target in (0, -group)
    except ProcessLookupError:
        return errno.ESRCH
    return 0 if inside else errno.EPERM
