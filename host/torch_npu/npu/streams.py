"""Streams and events. Work is done when its call returns, so every stream is the same one, and none waits."""

from contextlib import nullcontext
from typing import Any

import torch

__all__ = [
    "Event", "ExternalEvent", "Stream", "StreamContext", "current_stream", "default_stream", "set_stream", "stream"
]  # fmt: skip


class _AnyEvent(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch.Event)


class Event(metaclass=_AnyEvent):
    """Gives torch's own, which read the job's simulated clock. Their methods refuse a subclass's instances."""

    def __new__(cls, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> Any:
        return torch.Event("npu", enable_timing=enable_timing)


class ExternalEvent:
    """Orders a graph's replay against other streams."""

    def record(self, stream: object = None) -> None:
        pass

    wait = reset = record


class Stream(torch.Stream):
    npu_stream = 0

    def __new__(cls, device: object = None, priority: int = 0, **ignored: Any) -> "Stream":
        return super().__new__(cls, "npu")


class StreamContext(nullcontext[None]):
    def __init__(self, stream: Stream | None) -> None:
        super().__init__()


def stream(stream: Stream | None) -> StreamContext:
    return StreamContext(stream)


def current_stream(device: object = None) -> Stream:
    return Stream()


def set_stream(stream: Stream) -> None:
    pass


default_stream = current_stream
