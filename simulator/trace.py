"""What a launch's programs issued: all that the timing model knows of them."""

import ctypes
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import count, takewhile

import numpy as np
from numpy.typing import NDArray

from simulator import native


class Pipe(IntEnum):
    SCALAR = 0
    VECTOR = 1
    CUBE = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    ALL = 6
    FIX = 10


class EventType(IntEnum):
    ON_CHIP = 0
    """`count` is the vector unit's repeats, with `active_bytes` of their 256 bytes each in use, or the cube's products
    of two fractals. It is 0 for an instruction that only has bytes."""
    READ_GM = 1
    """`count` is the bursts, `active_bytes` the length of an unbroken run in GM, and `region` the tensor. `detail` is
    2 if the runs start on multiples of 512 bytes, 1 if of 32, else 0."""
    WRITE_GM = 2
    UPDATE_GM = 3
    """An atomic store."""
    LOAD_UB = 4
    """`count` scalar accesses of one site, somewhere between the events before and after."""
    STORE_UB = 5
    LOAD_GM = 6
    STORE_GM = 7
    SET = 8
    """Of event `count`, from `pipe` to pipe `detail`."""
    WAIT = 9
    """For event `count`, by `pipe`, from pipe `detail`."""
    BARRIER = 10
    FOLLOW = 11
    """A unit flag: the next instruction of `pipe` takes its data from the last one of pipe `detail`."""
    CROSS_SET = 12
    """Of flag `count`, after `pipe`. `detail` is 0 for all programs, 1 for the two vector cores, 2 for the cube core
    and its vector cores."""
    CROSS_WAIT = 13


EVENT = np.dtype(
    [
        *((name, np.uint32) for name in ("site", "count", "read_bytes", "written_bytes", "active_bytes")),
        ("calls", np.uint32),  # of intrinsics since the core's last event: how much the scalar unit had to set up
        *((name, np.uint16) for name in ("instruction", "region")),
        *((name, np.uint8) for name in ("type", "core", "pipe", "detail")),
    ]
)
"""`core` numbers the cores of a program, the cube core first."""
_PROGRAM = np.dtype([("program", np.uint32), ("trace", np.uint32), ("length", np.uint64)])


@dataclass(frozen=True)
class Traffic:
    """Of one tensor, by all programs."""

    storage: int
    """Equal for tensors that share memory."""
    is_workspace: bool
    read_bytes: int
    written_bytes: int
    read_span: int
    """From the first byte read to the last."""
    written_span: int


@dataclass(frozen=True)
class Traces:
    distinct: list[NDArray[np.void]]
    """Each is the events of a program's cores, in an order in which a wait follows the set that ends it."""
    of_program: NDArray[np.uint32]
    """An index into `distinct` for each program."""
    lengths: NDArray[np.uint64]
    """How many events each program had. Memory for traces is bounded: if its trace has another length, that is only
    its start, or the trace of another program."""
    traffic: list[Traffic]
    """By `region`."""

    @classmethod
    def copy(cls, profile: native.Profile, regions: ctypes.Array[native.Region]) -> "Traces":
        starts = _array(profile.starts, profile.traces + 1, np.dtype(np.uint64))
        events = _array(profile.events, int(starts[-1]), EVENT)
        programs = _array(profile.programs, profile.program_count, _PROGRAM)
        programs = programs[np.argsort(programs["program"], kind="stable")]
        return cls(
            np.split(events, starts[1:-1].tolist()), programs["trace"], programs["length"], list(map(_traffic, regions))
        )


@cache
def instruction_names() -> list[str]:
    """By an event's `instruction`."""
    names = map(native.core(None).npubolt_intrinsic_name, count())
    return [name.decode() for name in takewhile(bool, names)]


def _array(address: int | None, length: int, dtype: np.dtype[np.generic]) -> NDArray[np.void]:
    return np.frombuffer(ctypes.string_at(address or 0, length * dtype.itemsize), dtype)


def _traffic(region: native.Region) -> Traffic:
    spans = (max(0, end - begin) for begin, end in region.spans)
    is_workspace = region.role == native.Role.WORKSPACE
    return Traffic(region.storage, is_workspace, *region.bytes, *spans)
