"""The parts of torch_npu's extension module that Triton and libraries call."""

from torch import Tensor


def _npu_getCurrentRawStream(device: int) -> int:
    return 0


def _weak_ref_tensor(tensor: Tensor) -> Tensor:
    """Graphs use it to let go of memory early. Holding on is as right."""
    return tensor.detach()


class _NPUTaskGroupHandle:
    """Libraries name it in annotations. Nothing here makes one: the operators that a graph can update are absent."""
