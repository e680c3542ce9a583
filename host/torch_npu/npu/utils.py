"""The device and its properties. There is one, and every index means it."""

import os
from contextlib import nullcontext
from dataclasses import dataclass

from host.torch_npu._job import session
from simulator.timing.chips import CHIPS

__all__ = [
    "_is_in_bad_fork", "current_device", "device", "device_count", "device_of", "get_device_capability",
    "get_device_limit", "get_device_name", "get_device_properties", "get_soc_version", "init", "is_available",
    "is_bf16_supported", "is_initialized", "is_jit_compile_false", "set_compile_mode", "set_device", "set_option",
    "synchronize",
]  # fmt: skip

# torch_npu's SocVersion numbers each family's chips in this order, from the family's first number.
_SOC_FAMILIES = {
    220: "910B1 910B2 910B2C 910B3 910B4 910B4-1",
    240: "310B1 310B2 310B3 310B4",
    250: "910_9391 910_9392 910_9381 910_9382 910_9372 910_9362",
}
_SOC_VERSIONS = {
    f"Ascend{name}": number
    for first, names in _SOC_FAMILIES.items()
    for number, name in enumerate(names.split(), first)
}
_SOC_950 = 260


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    total_memory: int
    cube_core_num: int
    vector_core_num: int
    multi_processor_count: int
    L2_cache_size: int | None
    """None for a chip whose size is not published."""
    major: None = None
    minor: None = None


class device(nullcontext[None]):
    def __init__(self, device: object) -> None:
        super().__init__()


class device_of(device):
    pass


def get_device_properties(device: object = None) -> DeviceProperties:
    target, total = session().target, session().assignment.memory_bytes
    l2_bytes = CHIPS[target.name].l2_bytes if target.name in CHIPS else None
    return DeviceProperties(target.name, total, target.cube_cores, target.vector_cores, target.vector_cores, l2_bytes)


def get_device_name(device: object = None) -> str:
    return session().target.name


def get_device_limit(device: object) -> dict[str, int]:
    return {"cube_core_num": session().target.cube_cores, "vector_core_num": session().target.vector_cores}


def get_soc_version() -> int:
    return _SOC_VERSIONS.get(session().target.name, _SOC_950)


def get_device_capability(device: object = None) -> tuple[int, int] | None:
    """The chip has none. torch_npu answers what this variable says."""
    major, _, minor = os.environ.get("TORCH_NPU_DEVICE_CAPABILITY", "").partition(".")
    return (int(major), int(minor)) if major.isdecimal() and minor.isdecimal() else None


def current_device() -> int:
    return 0


def device_count() -> int:
    return 1


def _is_in_bad_fork() -> bool:
    return False


def _yes(*args: object, **kwargs: object) -> bool:
    return True


def _nothing(*args: object, **kwargs: object) -> None:
    pass


is_available = is_initialized = is_bf16_supported = is_jit_compile_false = _yes
init = set_device = set_compile_mode = set_option = synchronize = _nothing
