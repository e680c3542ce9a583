"""The functions of `torch.npu`. There is one device, and launches are synchronous, so there is little to do."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar

import torch

from host.device.storages import device_storages
from host.session import Session
from host.stopwatch import Stopwatch


class Event:
    stopwatch: ClassVar[Stopwatch]

    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        self._time = 0

    def record(self, stream: object = None) -> None:
        self._time = self.stopwatch.now_ns()

    def elapsed_time(self, end_event: "Event") -> float:
        return self.stopwatch.milliseconds(self._time, end_event._time)

    def query(self) -> bool:
        return True

    def synchronize(self, stream: object = None) -> None:
        pass

    wait = synchronize


class Stream:
    npu_stream = 0

    def __init__(self, device: object = None, priority: int = 0) -> None:
        self.device = torch.device("npu", 0)

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    def query(self) -> bool:
        return True

    def synchronize(self, other: object = None) -> None:
        pass

    wait_stream = wait_event = synchronize


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    cube_core_num: int
    vector_core_num: int
    multi_processor_count: int
    total_memory: int


def memory_allocated(device: object = None) -> int:
    return sum(storage.nbytes() for storage in device_storages)


def attach(session: Session) -> dict[str, Any]:
    """The functions whose answers depend on the job."""
    Event.stopwatch = session.stopwatch
    target, total = session.target, session.assignment.memory_bytes
    properties = DeviceProperties(target.name, target.cube_cores, target.vector_cores, target.vector_cores, total)
    return {
        "get_device_name": lambda device=None: target.name,
        "get_device_properties": lambda device=None: properties,
        "mem_get_info": lambda device=None: (total - memory_allocated(), total),
    }


def _nothing(*args: object, **kwargs: object) -> None:
    pass


def _seed(seed: int) -> None:
    torch.default_generator.manual_seed(int(seed))


FUNCTIONS: dict[str, Any] = {
    "Event": Event,
    "Stream": Stream,
    "current_stream": Stream,
    "default_stream": Stream,
    "stream": nullcontext,
    "device": nullcontext,
    "device_of": nullcontext,
    "current_device": lambda: 0,
    "device_count": lambda: 1,
    "is_available": lambda: True,
    "is_initialized": lambda: True,
    "is_bf16_supported": lambda: True,
    "is_current_stream_capturing": lambda: False,
    "_is_in_bad_fork": lambda: False,
    "get_amp_supported_dtype": lambda: [torch.float16, torch.bfloat16],
    "memory_allocated": memory_allocated,
    "memory_reserved": memory_allocated,
    # Host and device share one generator.
    "manual_seed": _seed,
    "manual_seed_all": _seed,
    "initial_seed": torch.initial_seed,
    "get_rng_state": lambda device="npu": torch.get_rng_state(),
    "set_rng_state": lambda new_state, device="npu": torch.set_rng_state(new_state),
    **dict.fromkeys(
        [
            "init",
            "set_device",
            "set_stream",
            "synchronize",
            "empty_cache",
            "reset_peak_memory_stats",
            "reset_max_memory_allocated",
            "set_compile_mode",
        ],
        _nothing,
    ),
}
