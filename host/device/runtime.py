"""The functions of `torch.npu`. There is one device, and launches are synchronous, so there is little to do."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch

from host.device.storages import device_storages
from host.session import Session
from host.timing import interval_milliseconds


class Event:
    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        self._time = 0

    def record(self, stream: object = None) -> None:
        self._time = Session.current.profiler.read_clock_ns()

    def elapsed_time(self, end_event: "Event") -> float:
        return interval_milliseconds(self._time, end_event._time)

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


def get_device_properties(device: object = None) -> DeviceProperties:
    target, memory = Session.current.target, Session.current.assignment.memory_bytes
    return DeviceProperties(target.name, target.cube_cores, target.vector_cores, target.vector_cores, memory)


def memory_allocated(device: object = None) -> int:
    return sum(storage.nbytes() for storage in device_storages)


def mem_get_info(device: object = None) -> tuple[int, int]:
    total = get_device_properties().total_memory
    return total - memory_allocated(), total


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
    "get_device_name": lambda device=None: Session.current.target.name,
    "get_device_properties": get_device_properties,
    "memory_allocated": memory_allocated,
    "memory_reserved": memory_allocated,
    "mem_get_info": mem_get_info,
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
