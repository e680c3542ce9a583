"""Has torch do its lazy imports once, in the warm parent, instead of in every job."""

import torch


def warm_up() -> None:
    # Too small to start torch's threads.
    tensor = torch.ones(2, device="npu")
    torch.testing.assert_close(tensor, tensor)
    repr(tensor)
