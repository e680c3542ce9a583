"""What scripts get as `torch_npu`, with the vendor's names and signatures. What it lacks is simply not here."""

import torch

from host.torch_npu import _C, contrib, dtypes, npu, operators, profiler, testing

__all__ = ["_C", "contrib", "npu", "profiler", "testing"]
__version__ = torch.__version__.partition("+")[0]

globals().update(operators.register() | dtypes.NUMBERS)
