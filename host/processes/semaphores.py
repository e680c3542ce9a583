"""multiprocessing's semaphores, for a sandbox. The C library keeps named ones in /dev/shm, which all jobs would share.

These are the C library's unnamed semaphores, each in a file of the job's own that its processes map.
"""

import _multiprocessing
import ctypes
import mmap
import multiprocessing.heap
import os
import weakref
from ctypes import CFUNCTYPE, c_int, c_long, c_size_t, c_ssize_t, c_void_p
from pathlib import Path
from typing import Any

VARIABLE = "_NPUBOLT_SEMAPHORES"
_SEM_T_BYTES = 32
_SemLock: Any = _multiprocessing.SemLock
_libc = ctypes.CDLL(None)
_mmap = CFUNCTYPE(c_ssize_t, c_void_p, c_size_t, c_int, c_int, c_int, c_long)(("mmap", _libc))
_munmap = CFUNCTYPE(c_int, c_void_p, c_size_t)(("munmap", _libc))


def install(folder: str) -> None:
    """Before anything imports multiprocessing.synchronize."""
    os.environ[VARIABLE] = folder
    vars(_multiprocessing).update(SemLock=_FileSemaphore, sem_unlink=lambda name: _path(name).unlink())
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]


def _path(name: str) -> Path:
    return Path(os.environ[VARIABLE], name.lstrip("/"))


class _FileSemaphore(_SemLock):  # type: ignore[misc]
    name: str | None = None

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        with _path(name).open("xb") as file:
            file.write(bytes(_SEM_T_BYTES))
        semaphore = cls._rebuild(0, kind, maxvalue, name)
        if _libc.sem_init(c_void_p(semaphore.handle), True, ctypes.c_uint(value)):
            raise ValueError(f"A semaphore cannot have the value {value}.")
        if unlink:  # only forks will share it
            _path(name).unlink()
            semaphore.name = None
        return semaphore

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> Any:
        # Python's own mmap would keep the file open, and a library may make thousands of locks.
        with _path(name).open("r+b") as file:
            address = _mmap(None, _SEM_T_BYTES, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, file.fileno(), 0)
        if address == -1:
            raise MemoryError("There is no room for another semaphore.")
        # Given no name, CPython takes the handle for the semaphore's address.
        semaphore = super()._rebuild(address, kind, maxvalue, None)
        semaphore.name = name
        weakref.finalize(semaphore, _munmap, address, _SEM_T_BYTES).atexit = False
        return semaphore
