"""Graphs. As on the device, capturing runs nothing, and a replay works on the memory that was captured."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from host.stream import Work
from host.torch_npu._job import session

__all__ = ["NPUGraph", "graph", "graph_pool_handle", "is_current_stream_capturing"]


class _Capture(TorchDispatchMode):  # type: ignore[no-untyped-call]
    """Puts torch's operators on the stream, among the launches."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
        device = kwargs.get("device") or next((each.device for each in tensors if not each.is_cpu), None)
        is_on_host = all(each.is_cpu for each in tensors) and (device is None or device.type == "cpu")
        if is_on_host or func.is_view or torch.Tag.inplace_view in func.tags or "empty" in func.name():
            return func(*args, **kwargs)
        if func.namespace != "aten":  # a library's operator, which is made of launches and torch's
            with self:
                return func._op_dk(torch._C.DispatchKey.PrivateUse1, *args, **kwargs)
        results = _unwritten_results(func, args, kwargs, device)

        def replay() -> None:
            with torch.no_grad(), torch.autocast("npu", enabled=False):
                for kept, new in zip(tree_leaves(results), tree_leaves(func(*args, **kwargs)), strict=True):
                    if isinstance(kept, Tensor) and kept is not new:
                        kept.copy_(new)

        session().stream.submit(replay)
        return results


def _unwritten_results(func: Any, args: Any, kwargs: Any, device: torch.device | None) -> Any:
    given: dict[Tensor, Tensor] = {}

    def stand_in(tensor: Tensor) -> Tensor:
        meta = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")
        given[meta] = tensor
        return tensor if tensor.is_cpu and not tensor.dim() else meta

    def real(meta: Tensor) -> Tensor:
        return (
            given[meta]
            if meta in given
            else torch.empty_strided(meta.shape, meta.stride(), dtype=meta.dtype, device=device)
        )

    args, kwargs = tree_map_only(Tensor, stand_in, (args, kwargs))
    try:
        return tree_map_only(Tensor, real, func(*args, **kwargs | ({"device": "meta"} if "device" in kwargs else {})))
    except (RuntimeError, NotImplementedError) as error:
        raise RuntimeError(
            f"A graph cannot capture {func}, which waits for the device or has wrong arguments."
        ) from error


class NPUGraph:
    def __init__(self) -> None:
        self._mode = _Capture()  # type: ignore[no-untyped-call]
        self._work: list[Work] | None = None

    def capture_begin(self, pool: object = None, capture_error_mode: str = "global") -> None:
        session().stream.begin_capture()
        self._mode.__enter__()  # type: ignore[no-untyped-call]

    def capture_end(self) -> None:
        self._mode.__exit__(None, None, None)  # type: ignore[no-untyped-call]
        self._work = session().stream.end_capture()

    def replay(self) -> None:
        if self._work is None:
            raise RuntimeError("The graph has captured nothing to replay.")
        for work in self._work:
            session().stream.submit(work)

    def reset(self) -> None:
        self._work = None

    def pool(self) -> tuple[int, int]:
        return graph_pool_handle()


@contextmanager
def graph(
    npu_graph: NPUGraph,
    pool: object = None,
    stream: object = None,
    auto_dispatch_capture: bool = False,
    capture_error_mode: str = "global",
) -> Iterator[None]:
    npu_graph.capture_begin()
    try:
        yield
    finally:
        npu_graph.capture_end()


def graph_pool_handle() -> tuple[int, int]:
    return 0, 0


def is_current_stream_capturing() -> bool:
    return session().stream.is_capturing
