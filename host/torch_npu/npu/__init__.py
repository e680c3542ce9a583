"""Both `torch_npu.npu` and `torch.npu`."""

from types import SimpleNamespace

from host.torch_npu.npu import amp, graphs, memory, random, streams, utils
from host.torch_npu.npu.amp import *  # noqa: F403
from host.torch_npu.npu.graphs import *  # noqa: F403
from host.torch_npu.npu.memory import *  # noqa: F403
from host.torch_npu.npu.random import *  # noqa: F403
from host.torch_npu.npu.streams import *  # noqa: F403
from host.torch_npu.npu.utils import *  # noqa: F403

__all__ = ["amp"]
__all__ += amp.__all__
__all__ += graphs.__all__
__all__ += memory.__all__
__all__ += random.__all__
__all__ += streams.__all__
__all__ += utils.__all__

# Scripts set these, and nothing here reads them: tensors have one format, and float32 products are exact.
config = SimpleNamespace(allow_internal_format=False)
matmul = SimpleNamespace(allow_hf32=False)
conv = SimpleNamespace(allow_hf32=True)
