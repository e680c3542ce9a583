"""Torch's side: an "npu" device whose tensors live in CPU memory."""
