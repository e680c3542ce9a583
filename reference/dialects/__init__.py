"""A module for each dialect. Importing one registers its rules."""

from reference.dialects import (
    affine,
    arith,
    control,
    hfusion,
    hivm_data,
    hivm_system,
    hivm_vector,
    library,
    linalg,
    memref,
    tensor,
    triton,
    triton_memory,
    vector,
)

__all__ = [
    "affine",
    "arith",
    "control",
    "hfusion",
    "hivm_data",
    "hivm_system",
    "hivm_vector",
    "library",
    "linalg",
    "memref",
    "tensor",
    "triton",
    "triton_memory",
    "vector",
]
