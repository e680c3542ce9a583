"""What a launch's programs issued: all that the timing model knows of them."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from simulator import native
from simulator.memory import Role
from simulator.native import constant


class EventType(IntEnum):
    ON_CHIP = constant("EventType_OnChip")
    """`count` is the vector unit's repeats, with `active_bytes` of their 256 bytes each in use, or the cube's products
    of two fractals. It is 0 for an instruction that only has bytes."""
    READ_GM = constant("EventType_ReadGM")
    """`count` is the bursts, `active_bytes` the length of an unbroken run in GM, and `region` the tensor. `detail` is
    2 if the runs start on multiples of 512 bytes, 1 if of 32, else 0."""
    WRITE_GM = constant("EventType_WriteGM")
    UPDATE_GM = constant("EventType_UpdateGM")
    """An atomic store."""
    LOAD_UB = constant("EventType_LoadUB")
    """`count` scalar accesses of one site, somewhere between the events before and after."""
    STORE_UB = constant("EventType_StoreUB")
    LOAD_GM = constant("EventType_LoadGM")
    STORE_GM = constant("EventType_StoreGM")
    SET = constant("EventType_Set")
    """Of event `count`, from `pipe` to pipe `detail`."""
    WAIT = constant("EventType_Wait")
    """For event `count`, by `pipe`, from pipe `detail`."""
    BARRIER = constant("EventType_Barrier")
    FOLLOW = constant("EventType_Follow")
    """A unit flag: the next instruction of `pipe` takes its data from the last one of pipe `detail`."""
    CROSS_SET = constant("EventType_CrossSet")
    """Of flag `count`, after `pipe`. `detail` is 0 for all programs, 1 for the two vector cores, 2 for the cube core
    and its vector cores."""
    CROSS_WAIT = constant("EventType_CrossWait")


EVENT = native.dtype("Event")
_PROGRAM = native.dtype("TracedProgram")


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
    def copy(cls, profile: native.Struct, regions: native.Struct) -> "Traces":
        starts = _array(profile.starts, profile.traces + 1, np.dtype(np.uint64))
        events = _array(profile.events, int(starts[-1]), EVENT)
        programs = _array(profile.programs, profile.program_count, _PROGRAM)
        programs = programs[np.argsort(programs["program"], kind="stable")]
        return cls(
            np.split(events, starts[1:-1].tolist()), programs["trace"], programs["length"], list(map(_traffic, regions))
        )


def _array(pointer: native.Struct, length: int, dtype: np.dtype[np.generic]) -> NDArray[np.void]:
    return np.frombuffer(native.read(pointer, length * dtype.itemsize), dtype)


def _traffic(region: native.Struct) -> Traffic:
    amounts = region.read_bytes, region.written_bytes, region.read_span, region.written_span
    return Traffic(region.storage, region.role == Role.WORKSPACE, *amounts)
