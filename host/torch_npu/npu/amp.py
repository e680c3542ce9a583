"""Mixed precision."""

from functools import partial

import torch

__all__ = [
    "get_amp_supported_dtype", "get_autocast_dtype", "is_autocast_enabled", "set_autocast_dtype", "set_autocast_enabled"
]  # fmt: skip


class autocast(torch.autocast):
    def __init__(self, enabled: bool = True, dtype: torch.dtype = torch.float16, cache_enabled: bool = True) -> None:
        super().__init__("npu", dtype, enabled, cache_enabled)


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


custom_fwd = partial(torch.amp.custom_fwd, device_type="npu")
custom_bwd = partial(torch.amp.custom_bwd, device_type="npu")
GradScaler = partial(torch.amp.GradScaler, "npu")
is_autocast_enabled = partial(torch.is_autocast_enabled, "npu")
set_autocast_enabled = partial(torch.set_autocast_enabled, "npu")
get_autocast_dtype = partial(torch.get_autocast_dtype, "npu")
set_autocast_dtype = partial(torch.set_autocast_dtype, "npu")
