"""The device's memory counters. Nothing is cached, so what is reserved is what is in use."""

from collections.abc import Callable
from typing import TypeVar

from torch import accelerator

__all__ = [
    "empty_cache", "max_memory_allocated", "max_memory_reserved", "mem_get_info", "memory_allocated", "memory_reserved",
    "memory_stats", "reset_accumulated_memory_stats", "reset_max_memory_allocated", "reset_peak_memory_stats",
]  # fmt: skip

_Answer = TypeVar("_Answer")


def _for_any_device(function: Callable[[], _Answer]) -> Callable[..., _Answer]:
    return lambda device=None: function()


empty_cache = accelerator.empty_cache
mem_get_info = _for_any_device(accelerator.get_memory_info)
memory_stats = _for_any_device(accelerator.memory_stats)
memory_allocated = memory_reserved = _for_any_device(accelerator.memory_allocated)
max_memory_allocated = max_memory_reserved = _for_any_device(accelerator.max_memory_allocated)
reset_peak_memory_stats = reset_max_memory_allocated = _for_any_device(accelerator.reset_peak_memory_stats)
reset_accumulated_memory_stats = _for_any_device(accelerator.reset_accumulated_memory_stats)
