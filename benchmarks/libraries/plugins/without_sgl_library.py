"""A pytest plugin that lets sgl_kernel_npu be imported without its Ascend C library."""

import torch

_load = torch.ops.load_library


def _load_others(path: str) -> None:
    if not path.endswith("libsgl_kernel_npu.so"):
        _load(path)  # type: ignore[no-untyped-call]


torch.ops.load_library = _load_others  # type: ignore[method-assign]
